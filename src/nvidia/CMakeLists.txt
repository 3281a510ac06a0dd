warptrace_library(wt_nvidia USES wt_base)
