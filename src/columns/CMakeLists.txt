warptrace_library(wt_columns USES wt_analysis)
