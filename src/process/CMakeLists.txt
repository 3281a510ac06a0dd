warptrace_library(wt_process USES wt_base)
