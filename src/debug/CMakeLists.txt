warptrace_library(wt_debug USES wt_nvidia wt_remote wt_report)
