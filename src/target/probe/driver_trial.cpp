#include "target/probe/driver_trial.h"

#include <array>

#include "base/error.h"
#include "base/library.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "nvidia/driver.h"
#include "nvidia/nvml.h"
#include "process/subprocess.h"

namespace warptrace::probe {
namespace {

using facts::Trial;

// Stands on both sides of each report, since a driver can print too.
constexpr char kSeparator = '\x1e';

void report(const Trial& trial) {
  write_output(Output::kStdout,
               concat(kSeparator, facts::to_json({.driver = {.trial = trial}}), kSeparator));
}

// Unlike cuda::Driver, this asks only for what the oldest drivers have.
void start_cuda(const Library& library, Trial& trial) {
  cuda::Result (*get_version)(int*) = nullptr;
  decltype(cuda::Driver::init) init = nullptr;
  decltype(cuda::Driver::get_error_string) get_error_string = nullptr;
  decltype(cuda::Driver::device_count) device_count = nullptr;
  decltype(cuda::Driver::device_get) device_get = nullptr;
  decltype(cuda::Driver::device_name) device_name = nullptr;
  decltype(cuda::Driver::device_attribute) device_attribute = nullptr;
  if (int number = 0;
      library.bind(get_version, "cuDriverGetVersion") && get_version(&number) == 0 && number > 0) {
    trial.cuda = Version(cuda_version_of_driver(number).text());
    report(trial);
  }
  trial.outcome = Trial::Outcome::kFails;
  if (!library.bind(init, "cuInit")) {
    trial.message = "the library has no cuInit";
    return;
  }
  trial.error = init(0);
  if (trial.error != 0) {
    const char* meaning = nullptr;
    if (library.bind(get_error_string, "cuGetErrorString")) get_error_string(trial.error, &meaning);
    if (meaning != nullptr) trial.message = meaning;
    return;
  }
  trial.outcome = Trial::Outcome::kWorks;
  int count = 0;
  if (library.bind(device_count, "cuDeviceGetCount") && library.bind(device_get, "cuDeviceGet") &&
      library.bind(device_name, "cuDeviceGetName") &&
      library.bind(device_attribute, "cuDeviceGetAttribute")) {
    device_count(&count);
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cuda::Device device = 0;
    std::array<char, 256> name{};
    int major = 0;
    int minor = 0;
    device_get(&device, ordinal);
    device_name(name.data(), static_cast<int>(name.size()) - 1, device);
    device_attribute(&major, cuda::kComputeMajor, device);
    device_attribute(&minor, cuda::kComputeMinor, device);
    trial.gpus.push_back({name.data(), Version(major > 0 ? concat(major, ".", minor) : "")});
  }
}

}  // namespace

void try_driver_here() {
  Trial trial;
  try {
    start_cuda(Library(kWindows ? "nvcuda.dll" : "libcuda.so.1"), trial);
  } catch (const Error& error) {
    trial = {.outcome = Trial::Outcome::kNoLibrary, .message = error.what()};
  }
  report(trial);
  if (const auto inventory = nvml::take_inventory()) {
    trial.driver = Version(inventory->driver_version);
    report(trial);
  }
}

Trial try_driver_in_child(int seconds) {
  const Captured child = run_and_capture(
      {.words = {executable_path(), "probe", std::string(kTrialFlag)}}, seconds * kSecond);
  Trial trial;
  for (const std::string_view piece : split(child.output, kSeparator)) {
    try {
      trial = facts::from_json(piece).driver.trial;
    } catch (const Error&) {
      continue;  // the driver's own words
    }
  }
  if (trial.outcome != Trial::Outcome::kNotTried) return trial;
  if (!child.status) {
    trial.outcome = Trial::Outcome::kHangs;
    trial.message = concat(seconds, " s");
  } else {
    trial.outcome = Trial::Outcome::kCrashes;
    const std::string& signal = child.status->signal_name;
    trial.message = signal.empty() ? concat("exit status ", child.status->code) : signal;
  }
  return trial;
}

}  // namespace warptrace::probe
