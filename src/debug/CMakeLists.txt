warptrace_library(wt_debug USES wt_remote wt_report)
