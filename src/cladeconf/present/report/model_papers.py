"""The papers of the models of substitution."""

import re

from cladeconf.formats.substitution import split_model

CITATIONS = {
    "JC2?": "Jukes & Cantor 1969",
    "F81|GTR2": "Felsenstein 1981",
    "K80": "Kimura 1980",
    "HKY": "Hasegawa et al. 1985",
    "TN93|TNe": "Tamura & Nei 1993",
    "K81u?": "Kimura 1981",
    "(TPM|TIM|TVM).*": "Posada 2008",
    "SYM": "Zharkikh 1994",
    r"GTR|\d{6}": "Tavaré 1986",
    "F84": "Felsenstein & Churchill 1996",
    "LogDet": "Lockhart et al. 1994",
    "paralinear": "Lake 1994",
    "Poisson": "Zuckerkandl & Pauling 1965",
    "LG": "Le & Gascuel 2008",
    "WAG": "Whelan & Goldman 2001",
    "JTT": "Jones et al. 1992",
    r"Q\.[a-z]+": "Minh et al. 2021",
    "(JTT)?DCMut": "Kosiol & Goldman 2005",
    "VT": "Müller & Vingron 2000",
    "PMB": "Veerassamy et al. 2003",
    "Blosum62": "Henikoff & Henikoff 1992",
    "Dayhoff": "Dayhoff et al. 1978",
    "mtREV": "Adachi & Hasegawa 1996",
    "mtART": "Abascal et al. 2007",
    "mtZOA": "Rota-Stabelli et al. 2009",
    "mt(Met|Ver|Inv)": "Le et al. 2017",
    "mtMAM": "Yang et al. 1998",
    "FLAVI": "Le & Vinh 2020",
    "HIV[bw]": "Nickle et al. 2007",
    "FLU": "Dang et al. 2010",
    "rtREV": "Dimmic et al. 2002",
    "cpREV": "Adachi et al. 2000",
    "LG4[MX]": "Le et al. 2012",
    "C[1-6]0": "Le et al. 2008",
    "PMSF": "Wang et al. 2018",
    r"(MULTI\d+_)?MK|ASC": "Lewis 2001",
    "I": "Gu et al. 1995",
    r"G\d*": "Yang 1994",
    r"R\d+": "Yang 1995",
}
"""By a pattern for the terms of a model's name."""

MODEL_PAPERS = {
    "Abascal et al. 2007": "Abascal F, Posada D, Zardoya R (2007). MtArt: a new model of amino "
    "acid replacement for Arthropoda. Mol Biol Evol 24:1-5.",
    "Adachi & Hasegawa 1996": "Adachi J, Hasegawa M (1996). Model of amino acid substitution in "
    "proteins encoded by mitochondrial DNA. J Mol Evol 42:459-468.",
    "Adachi et al. 2000": "Adachi J, Waddell PJ, Martin W, Hasegawa M (2000). Plastid genome "
    "phylogeny and a model of amino acid substitution for proteins encoded by chloroplast DNA. J "
    "Mol Evol 50:348-358.",
    "Akaike 1974": "Akaike H (1974). A new look at the statistical model identification. IEEE "
    "Trans Autom Control 19:716-723.",
    "Dang et al. 2010": "Dang CC, Le QS, Gascuel O, Le VS (2010). FLU, an amino acid substitution "
    "model for influenza proteins. BMC Evol Biol 10:99.",
    "Dayhoff et al. 1978": "Dayhoff MO, Schwartz RM, Orcutt BC (1978). A model of evolutionary "
    "change in proteins. Atlas of Protein Sequence and Structure 5(3):345-352.",
    "Dimmic et al. 2002": "Dimmic MW, Rest JS, Mindell DP, Goldstein RA (2002). rtREV: an amino "
    "acid substitution matrix for inference of retrovirus and reverse transcriptase phylogeny. J "
    "Mol Evol 55:65-73.",
    "Felsenstein & Churchill 1996": "Felsenstein J, Churchill GA (1996). A hidden Markov model "
    "approach to variation among sites in rate of evolution. Mol Biol Evol 13:93-104.",
    "Gu et al. 1995": "Gu X, Fu YX, Li WH (1995). Maximum likelihood estimation of the "
    "heterogeneity of substitution rate among nucleotide sites. Mol Biol Evol 12:546-557.",
    "Hasegawa et al. 1985": "Hasegawa M, Kishino H, Yano T (1985). Dating of the human-ape "
    "splitting by a molecular clock of mitochondrial DNA. J Mol Evol 22:160-174.",
    "Henikoff & Henikoff 1992": "Henikoff S, Henikoff JG (1992). Amino acid substitution matrices "
    "from protein blocks. Proc Natl Acad Sci USA 89:10915-10919.",
    "Hurvich & Tsai 1989": "Hurvich CM, Tsai CL (1989). Regression and time series model "
    "selection in small samples. Biometrika 76:297-307.",
    "Jones et al. 1992": "Jones DT, Taylor WR, Thornton JM (1992). The rapid generation of "
    "mutation data matrices from protein sequences. Comput Appl Biosci 8:275-282.",
    "Jukes & Cantor 1969": "Jukes TH, Cantor CR (1969). Evolution of protein molecules. Mammalian "
    "Protein Metabolism 3:21-132.",
    "Kimura 1980": "Kimura M (1980). A simple method for estimating evolutionary rates of base "
    "substitutions through comparative studies of nucleotide sequences. J Mol Evol 16:111-120.",
    "Kimura 1981": "Kimura M (1981). Estimation of evolutionary distances between homologous "
    "nucleotide sequences. Proc Natl Acad Sci USA 78:454-458.",
    "Kosiol & Goldman 2005": "Kosiol C, Goldman N (2005). Different versions of the Dayhoff rate "
    "matrix. Mol Biol Evol 22:193-199.",
    "Lanfear et al. 2012": "Lanfear R, Calcott B, Ho SYW, Guindon S (2012). PartitionFinder: "
    "combined selection of partitioning schemes and substitution models for phylogenetic "
    "analyses. Mol Biol Evol 29:1695-1701.",
    "Lake 1994": "Lake JA (1994). Reconstructing evolutionary trees from DNA and protein "
    "sequences: paralinear distances. Proc Natl Acad Sci USA 91:1455-1459.",
    "Le & Gascuel 2008": "Le SQ, Gascuel O (2008). An improved general amino acid replacement "
    "matrix. Mol Biol Evol 25:1307-1320.",
    "Le & Vinh 2020": "Le TK, Vinh LS (2020). FLAVI: an amino acid substitution model for "
    "flaviviruses. J Mol Evol 88:445-452.",
    "Le et al. 2008": "Le SQ, Gascuel O, Lartillot N (2008). Empirical profile mixture models for "
    "phylogenetic reconstruction. Bioinformatics 24:2317-2323.",
    "Le et al. 2012": "Le SQ, Dang CC, Gascuel O (2012). Modeling protein evolution with several "
    "amino acid replacement matrices depending on site rates. Mol Biol Evol 29:2921-2936.",
    "Le et al. 2017": "Le VS, Dang CC, Le QS (2017). Improved mitochondrial amino acid "
    "substitution models for metazoan evolutionary studies. BMC Evol Biol 17:136.",
    "Lewis 2001": "Lewis PO (2001). A likelihood approach to estimating phylogeny from discrete "
    "morphological character data. Syst Biol 50:913-925.",
    "Lockhart et al. 1994": "Lockhart PJ, Steel MA, Hendy MD, Penny D (1994). Recovering "
    "evolutionary trees under a more realistic model of sequence evolution. Mol Biol Evol "
    "11:605-612.",
    "Minh et al. 2021": "Minh BQ, Dang CC, Vinh LS, Lanfear R (2021). QMaker: fast and accurate "
    "method to estimate empirical models of protein evolution. Syst Biol 70:1046-1060.",
    "Müller & Vingron 2000": "Müller T, Vingron M (2000). Modeling amino acid replacement. J "
    "Comput Biol 7:761-776.",
    "Nickle et al. 2007": "Nickle DC et al. (2007). HIV-specific probabilistic models of protein "
    "evolution. PLoS One 2:e503.",
    "Posada 2008": "Posada D (2008). jModelTest: phylogenetic model averaging. Mol Biol Evol "
    "25:1253-1256.",
    "Rota-Stabelli et al. 2009": "Rota-Stabelli O, Yang Z, Telford MJ (2009). MtZoa: a general "
    "mitochondrial amino acid substitutions model for animal evolutionary studies. Mol Phylogenet "
    "Evol 52:268-272.",
    "Tamura & Nei 1993": "Tamura K, Nei M (1993). Estimation of the number of nucleotide "
    "substitutions in the control region of mitochondrial DNA in humans and chimpanzees. Mol Biol "
    "Evol 10:512-526.",
    "Tavaré 1986": "Tavaré S (1986). Some probabilistic and statistical problems in the analysis "
    "of DNA sequences. Lect Math Life Sci 17:57-86.",
    "Veerassamy et al. 2003": "Veerassamy S, Smith A, Tillier ERM (2003). A transition "
    "probability model for amino acid substitutions from blocks. J Comput Biol 10:997-1010.",
    "Wang et al. 2018": "Wang HC, Minh BQ, Susko E, Roger AJ (2018). Modeling site heterogeneity "
    "with posterior mean site frequency profiles accelerates accurate phylogenomic estimation. "
    "Syst Biol 67:216-235.",
    "Whelan & Goldman 2001": "Whelan S, Goldman N (2001). A general empirical model of protein "
    "evolution derived from multiple protein families using a maximum-likelihood approach. Mol "
    "Biol Evol 18:691-699.",
    "Yang 1994": "Yang Z (1994). Maximum likelihood phylogenetic estimation from DNA sequences "
    "with variable rates over sites: approximate methods. J Mol Evol 39:306-314.",
    "Yang 1995": "Yang Z (1995). A space-time process model for the evolution of DNA sequences. "
    "Genetics 139:993-1005.",
    "Yang et al. 1998": "Yang Z, Nielsen R, Hasegawa M (1998). Models of amino acid substitution "
    "and applications to mitochondrial protein evolution. Mol Biol Evol 15:1600-1611.",
    "Zharkikh 1994": "Zharkikh A (1994). Estimation of evolutionary distances between nucleotide "
    "sequences. J Mol Evol 39:315-329.",
    "Zuckerkandl & Pauling 1965": "Zuckerkandl E, Pauling L (1965). Evolutionary divergence and "
    "convergence in proteins. In Bryson V, Vogel HJ (eds), Evolving Genes and Proteins, 97-166.",
}


def cited(models: list[str]) -> str:
    """Return the citations of some models, in brackets after a blank, if they have any."""
    found = dict.fromkeys(
        citation
        for model in models
        for term, _ in split_model(model)
        for pattern, citation in CITATIONS.items()
        if re.fullmatch(pattern, term)
    )
    return f" ({'; '.join(found)})" if found else ""
