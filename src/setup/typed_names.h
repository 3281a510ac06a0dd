// GPUs and packages as people type them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "setup/tables.h"

namespace warptrace::setup {

// One model for each compute capability that the name may mean; none if it is unknown. It takes
// "gtx1050ti", "4090", "NVIDIA A100-SXM4-80GB", and also "sm_86" or "8.6".
std::vector<GpuModel> match_gpu(std::string_view typed);

// The same, but throws Error, with the nearest names, if there is none.
std::vector<GpuModel> require_gpu(std::string_view typed);

struct Requirement {
  std::string package;  // as in the tables
  Version version;      // unknown if none was given
  Version cuda;         // from "+cu128" or "cupy-cuda12x"
  bool is_cpu_build = false;
};

// Reads "torch==2.8.0+cu128", "jax[cuda12]" or "tensorflow-gpu=1.15". Throws Error.
Requirement parse_requirement(std::string_view typed);

// Reads "12.4", "v12.4" or "12.x". Throws Error, which shows `example`.
Version parse_typed_version(std::string_view typed, std::string_view example);

// A driver's version as NVIDIA or Windows writes it, or the newest CUDA that it supports.
Version parse_typed_driver(std::string_view typed);

}  // namespace warptrace::setup
