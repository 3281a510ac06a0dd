#include "target/selftest.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "base/system.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "nvidia/driver.h"
#include "target/selftest_kernels.h"

namespace warptrace {
namespace {

using Print = std::function<void(std::string_view)>;

constexpr std::size_t kCopyBytes = std::size_t{32} << 20;

template <class Body>
Time median_time(std::size_t rounds, const Body& body) {
  body();  // the first round loads code and maps pages
  std::vector<Time> times(rounds);
  for (Time& time : times) {
    const Time start = monotonic_time();
    body();
    time = monotonic_time() - start;
  }
  std::ranges::sort(times);
  return std::max<Time>(times[rounds / 2], 1);
}

class GpuTest {
 public:
  GpuTest(const cuda::Driver& driver, cuda::Device device, const Print& print)
      : driver_(driver), device_(device), print_(print) {
    cuda::Handle context = nullptr;
    driver_.check(driver_.retain_context(&context, device), "open the GPU");
    driver_.check(driver_.set_context(context), "open the GPU");
  }
  GpuTest(const GpuTest&) = delete;
  GpuTest& operator=(const GpuTest&) = delete;
  ~GpuTest() { driver_.release_context(device_); }  // frees all that we made in it

  bool run() {
    driver_.check(driver_.load_module(&module_, kSelftestPtx), "compile the test kernels");
    driver_.check(driver_.allocate(&memory_, kCopyBytes), "allocate GPU memory");
    for (cuda::Handle& stream : streams_) {
      driver_.check(driver_.create_stream(&stream, cuda::kStreamNonBlocking), "create a stream");
    }
    const bool adds = check_addition();
    const bool overlaps = check_concurrency();
    measure_launches();
    measure_copies();
    return adds && overlaps;
  }

 private:
  void line(std::string_view verdict, std::string label, std::string_view text) const {
    label.resize(20, ' ');
    std::string padded(verdict);
    padded.resize(8, ' ');
    print_(concat("  ", padded, label, text));
  }

  cuda::Handle kernel(const char* name) const {
    cuda::Handle function = nullptr;
    driver_.check(driver_.get_function(&function, module_, name), "load a test kernel");
    return function;
  }

  template <class... Arguments>
  void launch(cuda::Handle function, unsigned blocks, unsigned threads, cuda::Handle stream,
              Arguments... arguments) const {
    std::array<void*, sizeof...(arguments) + 1> pointers = {&arguments...};
    driver_.check(
        driver_.launch(function, blocks, 1, 1, threads, 1, 1, 0, stream, pointers.data(), nullptr),
        "launch a kernel");
  }

  void finish() const { driver_.check(driver_.synchronize(), "run a kernel"); }

  void upload(cuda::DevicePointer to, const void* from, std::size_t bytes) const {
    driver_.check(driver_.copy_to_device(to, from, bytes), "copy to the GPU");
    finish();  // a copy from pageable memory may return before the data has arrived
  }

  void download(void* to, cuda::DevicePointer from, std::size_t bytes) const {
    driver_.check(driver_.copy_to_host(to, from, bytes), "copy from the GPU");
  }

  bool check_addition() const {
    constexpr unsigned kCount = 1'000'003;  // not a whole number of blocks
    constexpr std::size_t kBytes = kCount * sizeof(float);
    // Two inputs and a poisoned output; the values are small enough to add exactly.
    std::vector<float> data(std::size_t{3} * kCount, -1.0F);
    for (std::size_t i = 0; i < kCount; ++i) {
      data[i] = static_cast<float>(i);
      data[kCount + i] = static_cast<float>(i * 7919 % 4096);
    }
    upload(memory_, data.data(), 3 * kBytes);
    launch(kernel("selftest_add"), (kCount + 255) / 256, 256, streams_[0], memory_,
           memory_ + kBytes, memory_ + 2 * kBytes, kCount);
    finish();
    std::vector<float> sums(kCount);
    download(sums.data(), memory_ + 2 * kBytes, kBytes);

    std::size_t wrong = 0;
    for (std::size_t i = 0; i < kCount; ++i)
      wrong += sums[i] != data[i] + data[kCount + i] ? 1U : 0U;
    line(wrong == 0 ? "ok" : "FAILED", "vector addition",
         wrong == 0 ? concat("all ", format_count(kCount), " sums are right")
                    : concat(format_count(wrong), " of ", format_count(kCount),
                             " sums are wrong; suspect the GPU's memory or an overclock"));
    return wrong == 0;
  }

  // By the GPU's own clock, so that it needs no profiler.
  Time overlap_of_kernels(Time each) const {
    struct Run {
      std::uint64_t start;
      std::uint64_t end;
    };
    std::array<Run, 3> runs{};
    cuda::Handle spin = kernel("selftest_spin");
    for (std::size_t i = 0; i < runs.size(); ++i)
      launch(spin, 1, 1, streams_[i], static_cast<std::uint64_t>(each), memory_ + i * sizeof(Run));
    finish();
    download(runs.data(), memory_, sizeof runs);
    return static_cast<Time>(std::ranges::min(runs, {}, &Run::end).end -
                             std::ranges::max(runs, {}, &Run::start).start);
  }

  bool check_concurrency() const {
    Time together = overlap_of_kernels(20 * kMillisecond);
    // A busy host can take longer than that between two launches, which is no fault of the GPU.
    if (together <= 0) together = overlap_of_kernels(500 * kMillisecond);
    line(together > 0 ? "ok" : "FAILED", "concurrent kernels",
         together > 0 ? concat("3 kernels ran at once for ", format_duration(together))
                      : "3 kernels on 3 streams did not run at once; is CUDA_LAUNCH_BLOCKING set, "
                        "or a debugger attached?");
    return together > 0;
  }

  void measure_launches() const {
    constexpr int kQueued = 200;
    cuda::Handle empty = kernel("selftest_empty");
    const auto launch_and_wait = [&](int count) {
      for (int i = 0; i < count; ++i) launch(empty, 1, 1, streams_[0]);
      driver_.check(driver_.synchronize_stream(streams_[0]), "run a kernel");
    };
    const Time round_trip = median_time(99, [&] { launch_and_wait(1); });
    const Time queued = median_time(5, [&] { launch_and_wait(kQueued); }) / kQueued;
    line("", "launch latency",
         concat(format_duration(round_trip), " to launch and wait, ", format_duration(queued),
                " each when queued"));
  }

  void measure_copies() const {
    void* pinned = nullptr;
    driver_.check(driver_.allocate_pinned(&pinned, kCopyBytes), "allocate pinned memory");
    std::memset(pinned, 1, kCopyBytes);
    std::vector<char> pageable(kCopyBytes, 1);
    const auto measure = [&](const char* label, const auto& copy) {
      const auto rate = [&](void* host) {
        const Time time = median_time(3, [&] { copy(host); });
        return format_bandwidth(static_cast<double>(kCopyBytes * kSecond) /
                                static_cast<double>(time));
      };
      const std::string with_pinned = rate(pinned);
      line("", label, concat(with_pinned, " pinned, ", rate(pageable.data()), " pageable"));
    };
    measure("copy to the GPU", [this](void* host) { upload(memory_, host, kCopyBytes); });
    measure("copy from the GPU", [this](void* host) { download(host, memory_, kCopyBytes); });
    driver_.free_pinned(pinned);
    driver_.free(memory_);
  }

  const cuda::Driver& driver_;
  cuda::Device device_;
  const Print& print_;
  cuda::Handle module_ = nullptr;
  cuda::DevicePointer memory_ = 0;
  std::array<cuda::Handle, 3> streams_{};
};

std::string describe(const cuda::Driver& driver, cuda::Device device) {
  const auto attribute = [&](int which) {
    int value = 0;
    driver.check(driver.device_attribute(&value, which, device), "query the GPU");
    return value;
  };
  std::array<char, 256> name{};
  std::size_t memory = 0;
  driver.check(driver.device_name(name.data(), name.size(), device), "query the GPU");
  driver.check(driver.device_memory(&memory, device), "query the GPU");
  return concat(printable(name.data()), ", compute capability ", attribute(cuda::kComputeMajor),
                ".", attribute(cuda::kComputeMinor), ", ", attribute(cuda::kMultiprocessorCount),
                " SMs, ", format_bytes(memory));
}

}  // namespace

bool run_selftest(const Print& print) {
  const cuda::Driver driver;
  driver.check(driver.init(0), "start CUDA");
  int count = 0;
  driver.check(driver.device_count(&count), "count the GPUs");
  if (count == 0) driver.check(cuda::kErrorNoDevice, "count the GPUs");
  print(concat(count_of(static_cast<std::uint64_t>(count), "GPU"), "; the driver supports CUDA ",
               cuda::driver_version().text()));

  bool passed = true;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      cuda::Device device = 0;
      driver.check(driver.device_get(&device, ordinal), concat("query GPU ", ordinal));
      print(concat("GPU ", ordinal, "  ", describe(driver, device)));
      passed = GpuTest(driver, device, print).run() && passed;
    } catch (const Error& error) {
      print("  FAILED  " + error.with_fix());
      passed = false;
    }
  }
  return passed;
}

}  // namespace warptrace
