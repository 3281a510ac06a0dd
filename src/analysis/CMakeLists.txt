warptrace_library(wt_analysis USES wt_trace)
