"""The papers that a methods paragraph may cite, by the form in which it cites them."""

PAPERS = {
    "Andrews & Soares 2010": "Andrews DWK, Soares G (2010). Inference for parameters defined by "
    "moment inequalities using generalized moment selection. Econometrica 78:119-157.",
    "Arcila et al. 2017": "Arcila D et al. (2017). Genome-wide interrogation advances resolution "
    "of recalcitrant groups in the tree of life. Nat Ecol Evol 1:0020.",
    "Benjamini & Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery "
    "rate: a practical and powerful approach to multiple testing. J R Stat Soc B 57:289-300.",
    "Efron 1992": "Efron B (1992). Jackknife-after-bootstrap standard errors and influence "
    "functions. J R Stat Soc B 54:83-127.",
    "Efron et al. 1996": "Efron B, Halloran E, Holmes S (1996). Bootstrap confidence levels for "
    "phylogenetic trees. Proc Natl Acad Sci USA 93:13429-13434.",
    "Efron & Tibshirani 1998": "Efron B, Tibshirani R (1998). The problem of regions. "
    "Ann Stat 26:1687-1718.",
    "Felsenstein 1981": "Felsenstein J (1981). Evolutionary trees from DNA sequences: a maximum "
    "likelihood approach. J Mol Evol 17:368-376.",
    "Felsenstein 1985": "Felsenstein J (1985). Confidence limits on phylogenies: an approach using "
    "the bootstrap. Evolution 39:783-791.",
    "Fitch 1971": "Fitch WM (1971). Toward defining the course of evolution: minimum change for a "
    "specific tree topology. Syst Zool 20:406-416.",
    "Gascuel 1997": "Gascuel O (1997). BIONJ: an improved version of the NJ algorithm based on a "
    "simple model of sequence data. Mol Biol Evol 14:685-695.",
    "Guindon et al. 2010": "Guindon S et al. (2010). New algorithms and methods to estimate "
    "maximum-likelihood phylogenies: assessing the performance of PhyML 3.0. Syst Biol 59:307-321.",
    "Hansen 2005": "Hansen PR (2005). A test for superior predictive ability. "
    "J Bus Econ Stat 23:365-380.",
    "Kishino & Hasegawa 1989": "Kishino H, Hasegawa M (1989). Evaluation of the maximum likelihood "
    "estimate of the evolutionary tree topologies from DNA sequence data, and the branching order "
    "in Hominoidea. J Mol Evol 29:170-179.",
    "Kishino et al. 1990": "Kishino H, Miyata T, Hasegawa M (1990). Maximum likelihood inference "
    "of protein phylogeny and the origin of chloroplasts. J Mol Evol 31:151-160.",
    "Lemoine et al. 2018": "Lemoine F et al. (2018). Renewing Felsenstein's phylogenetic bootstrap "
    "in the era of big data. Nature 556:452-456.",
    "Minh et al. 2020": "Minh BQ, Hahn MW, Lanfear R (2020). New methods to calculate concordance "
    "factors for phylogenomic datasets. Mol Biol Evol 37:2727-2733.",
    "Mo et al. 2023": "Mo YK, Lanfear R, Hahn MW, Minh BQ (2023). Updated site concordance factors "
    "minimize effects of homoplasy and taxon sampling. Bioinformatics 39:btac741.",
    "Rubin 1981": "Rubin DB (1981). The Bayesian bootstrap. Ann Stat 9:130-134.",
    "Saitou & Nei 1987": "Saitou N, Nei M (1987). The neighbor-joining method: a new method for "
    "reconstructing phylogenetic trees. Mol Biol Evol 4:406-425.",
    "Schwarz 1978": "Schwarz G (1978). Estimating the dimension of a model. Ann Stat 6:461-464.",
    "Shimodaira 2002": "Shimodaira H (2002). An approximately unbiased test of phylogenetic tree "
    "selection. Syst Biol 51:492-508.",
    "Shimodaira 2004": "Shimodaira H (2004). Approximately unbiased tests of regions using "
    "multistep-multiscale bootstrap resampling. Ann Stat 32:2616-2641.",
    "Shimodaira 2008": "Shimodaira H (2008). Testing regions with nonsmooth boundaries via "
    "multiscale bootstrap. J Stat Plan Inference 138:1227-1241.",
    "Shimodaira 2014": "Shimodaira H (2014). Higher-order accuracy of multiscale-double bootstrap "
    "for testing regions. J Multivar Anal 130:208-223.",
    "Shimodaira & Hasegawa 1999": "Shimodaira H, Hasegawa M (1999). Multiple comparisons of "
    "log-likelihoods with applications to phylogenetic inference. Mol Biol Evol 16:1114-1116.",
    "Shimodaira & Terada 2019": "Shimodaira H, Terada Y (2019). Selective inference for testing "
    "trees and edges in phylogenetics. Front Ecol Evol 7:174.",
    "Sokal & Michener 1958": "Sokal RR, Michener CD (1958). A statistical method for evaluating "
    "systematic relationships. Univ Kansas Sci Bull 38:1409-1438.",
    "Strimmer & Rambaut 2002": "Strimmer K, Rambaut A (2002). Inferring confidence sets of "
    "possibly misspecified gene trees. Proc R Soc Lond B 269:137-142.",
    "Suzuki & Shimodaira 2006": "Suzuki R, Shimodaira H (2006). Pvclust: an R package for "
    "assessing the uncertainty in hierarchical clustering. Bioinformatics 22:1540-1542.",
}
