"""The view of a selection of models."""

from cladeconf.present.substitution import CRITERIA
from cladeconf.present.tables import Column, Table, numeric
from cladeconf.present.tsv import tsv_lines
from cladeconf.present.views.base import Files, View
from cladeconf.results.models import ModelsResult
from cladeconf.wording import count_of

SCHEME_FILE = "best_scheme.nex"
MAIN_ROWS = 10


class ModelsView(View[ModelsResult]):
    title = "Model selection"

    def introduction(self) -> list[str]:
        data, result = self.input, self.result
        tree = "the given tree" if self.settings["given_tree"] else "a quick likelihood tree"
        genes = f" in {count_of(data['n_genes'], 'gene')}" if data["n_genes"] else ""
        candidates = count_of(result.diagnostics["n_candidates"], "candidate")
        lines = [
            f"Models for {data['n_items']:,} taxa and {data['n_units']:,} sites{genes}, compared "
            f"by {CRITERIA[self.settings['criterion']]} on {tree}, seed {self.settings['seed']}."
        ]
        if result.parts:
            lines.append(f"Each part has the best of up to {candidates}. rate: its relative speed.")
        elif len(result.models) < result.diagnostics["n_candidates"]:
            lines.append(f"Of {candidates}, those that are not listed were ruled out early.")
        return [*lines, "weight: the share of the evidence, among the candidates."]

    def tables(self) -> list[Table]:
        result, criterion = self.result, self.settings["criterion"]
        weight = numeric("weight", lambda row: row.weight, ".3f")
        model = Column("model", lambda row: row.model)
        if result.parts:
            columns = [
                Column("part", lambda row: row.name),
                numeric("genes", lambda row: len(row.genes), ",d"),
                numeric("sites", lambda row: row.n_sites, ",d"),
                model,
                weight,
                numeric("rate", lambda row: row.rate, ".3f"),
            ]
            return [Table("parts", "Parts", columns, result.parts)]
        columns = [
            model,
            numeric("lnL", lambda row: row.lnl, ".2f"),
            numeric("parameters", lambda row: row.n_parameters, ",d"),
            numeric(CRITERIA[criterion], lambda row: row[criterion], ".2f"),
            numeric("delta", lambda row: row[criterion] - result.models[0][criterion], ".2f"),
            weight,
        ]
        return [Table("models", "Models", columns, result.models, n_printed=MAIN_ROWS)]

    def reading(self) -> list[str]:
        result, criterion = self.result, self.settings["criterion"]
        best, *others = result.models
        score = f"{CRITERIA[criterion]} {best[criterion]:.2f}"
        if result.parts:
            n_genes, is_mixed = self.input["n_genes"], self.input["data_type"] == "discrete"
            merged = f"The {n_genes:,} genes were merged. " * (len(result.parts) < n_genes)
            readers = "--partitions reads" if is_mixed else "--partitions and IQ-TREE's -p read"
            return [
                f"{merged}The scheme has {count_of(len(result.parts), 'part')} and "
                f"{best.n_parameters:,} parameters, with lnL {best.lnl:.2f} and {score}.",
                f"Among the saved files it is {SCHEME_FILE}, which {readers}.",
            ]
        sentences = [f"The best model is {best.model}, with {score}."]
        if others and best.weight < 0.95:
            sentences.append(f"{others[0].model} is not far behind.")
        return sentences

    def tsv(self) -> str:
        return "".join(tsv_lines(self.result.parts or self.result.models))

    def files(self) -> Files:
        scheme: Files = {SCHEME_FILE: [self.result.scheme]} if self.result.scheme else {}
        return super().files() | {"tree.nwk": [self.result.tree, "\n"]} | scheme
