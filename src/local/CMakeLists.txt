warptrace_library(wt_local USES wt_remote wt_target)
