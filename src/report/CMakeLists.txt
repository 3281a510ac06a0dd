warptrace_library(wt_report USES wt_columns)
