#include "setup/tables.h"

#include <algorithm>
#include <map>

#include "base/data_table.h"
#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "protocol/facts_names.h"
#include "setup/table_files.h"

namespace warptrace::setup {
namespace {

// Hands out a row's cells from left to right.
class Row {
 public:
  explicit Row(DataRow cells) : cells_(std::move(cells)) {}

  std::string text() { return std::string(cells_.at(next_++)); }
  Version version() { return Version(text()); }
  int number() { return version().major_part(); }
  Strings words() {
    const std::string cell = text();
    const auto words = split(cell, ' ');
    return {words.begin(), words.end()};
  }

 private:
  DataRow cells_;
  std::size_t next_ = 0;
};

std::vector<Row> read_rows(std::string_view csv) {
  std::vector<Row> rows;
  for (DataRow& cells : rows_of(csv)) rows.emplace_back(std::move(cells));
  return rows;
}

Tables read_tables() {
  std::map<std::string, std::string> addresses;
  for (Row row : read_rows(sources_csv())) {
    const std::string key = row.text();
    addresses[key] = row.text();
  }
  const auto sources = [&](Row& row) {
    Strings found;
    for (const std::string& key : row.words()) {
      if (!addresses.contains(key)) throw Error(concat("sources.csv lacks ", key));
      found.push_back(addresses[key].starts_with("http") ? addresses[key] : key);
    }
    return found;
  };

  Tables all;
  for (Row row : read_rows(architectures_csv())) {
    all.architectures.push_back(
        {row.version(), row.text(), row.version(), row.version(), row.version(), sources(row)});
  }
  for (Row row : read_rows(gpus_csv()))
    all.gpus.push_back({row.text(), row.version(), row.words(), sources(row)});
  for (Row row : read_rows(toolkits_csv())) {
    all.toolkits.push_back({row.version(), row.version(), row.version(), row.version(),
                            row.version(), row.version(), row.version(), row.number(), row.number(),
                            row.number(), row.number(), row.version(), sources(row)});
  }
  for (Row row : read_rows(cudnn_csv()))
    all.cudnn.push_back({row.version(), row.number(), row.version(), sources(row)});
  for (Row row : read_rows(builds_csv())) {
    all.builds.push_back({row.text(), row.version(), row.version(), row.text(), row.version(),
                          row.version(), row.version(), row.text(), row.words(),
                          row.text() == "yes", row.text(), row.words(), sources(row)});
  }
  for (Row row : read_rows(refusals_csv())) {
    all.refusals.push_back({row.text(), row.version(), row.version(), row.text(), row.version(),
                            row.version(), row.text(), row.text(), row.text() == "windows",
                            sources(row)});
  }
  for (Row row : read_rows(jetson_csv()))
    all.jetson_drivers.push_back({row.version(), row.version(), sources(row)});
  for (Row row : read_rows(distributions_csv())) {
    all.distributions.push_back(
        {row.text(), row.version(), row.number(), row.version(), row.version(), sources(row)});
  }
  all.date = read_rows(updated_csv()).front().text();
  return all;
}

template <class Item, class Test>
const Item* last_with(const std::vector<Item>& items, const Test& test) {
  const auto found = std::find_if(items.rbegin(), items.rend(), test);
  return found == items.rend() ? nullptr : &*found;
}

// What follows ".so." in the name; a DLL's number is the same without the dot.
std::string abi_of(std::string_view library, const Version& cuda) {
  const int major = cuda.major_part();
  std::string exact = concat(major, ".", cuda.part(1));
  if (library == "nvJitLink") return major >= 12 ? concat(major) : "";
  if (cuda < Version("10.1")) return exact;
  if (library == "cudart") {
    if (major == 10) return exact;
    return major == 11 ? "11.0" : concat(major);
  }
  if (library == "cupti") return major <= 11 ? exact : concat(major);
  if (library == "nvrtc") {
    if (major >= 12) return concat(major);
    return cuda.is_before(Version("11.2")) ? exact : "11.2";
  }
  if (library == "curand" || major == 10) return "10";
  if (library == "cufft") return concat(major - 1);
  if (library == "cusolver") return concat(exact == "11.0" ? 10 : std::max(11, major - 1));
  return concat(library == "cusparse" ? std::min(major, 12) : major);
}

}  // namespace

const Tables& tables() {
  static const Tables all = read_tables();
  return all;
}

bool Build::covers(const Version& version) const {
  return !version.is_before(first) && !last.is_before(version);
}

bool Build::is_for(Os system) const {
  return os == "any" || (os == "windows") == (system == Os::kWindows);
}

bool Build::runs_on_python(const Version& version) const {
  return !version.is_before(Version(python)) &&
         !Version(text_after(python, "-")).is_before(version);
}

std::string Build::pythons() const {
  return python.ends_with('-') ? replace_all(python, "-", " or later") : python;
}

bool is_unverified(const Strings& sources) {
  return std::ranges::count(sources, "unverified") + std::ranges::count(sources, "observed") > 0;
}

const ToolkitRelease* find_toolkit(const Version& cuda) {
  return last_with(tables().toolkits,
                   [&](const ToolkitRelease& row) { return row.version == cuda.first(2); });
}

const ToolkitRelease* newest_toolkit_of(int major) {
  return last_with(tables().toolkits, [&](const ToolkitRelease& row) {
    return row.version.major_part() == major && row.newest_gpu;
  });
}

const Architecture* find_architecture(const Version& capability) {
  return last_with(tables().architectures,
                   [&](const Architecture& row) { return row.capability == capability; });
}

const GpuModel* find_gpu_by_pci_id(const std::string& id) {
  return last_with(tables().gpus, [&](const GpuModel& row) {
    return std::ranges::find(row.pci_ids, id) != row.pci_ids.end();
  });
}

std::vector<const Build*> builds_of(std::string_view package, const Version& version, Os os) {
  std::vector<const Build*> found;
  for (const Build& build : tables().builds) {
    if (build.package == package && build.is_for(os) && build.covers(version))
      found.push_back(&build);
  }
  return found;
}

Version cuda_of_driver(const Version& driver, Os os) {
  const ToolkitRelease* newest = last_with(tables().toolkits, [&](const ToolkitRelease& row) {
    return driver && row.driver(os) && !driver.is_before(row.driver(os));
  });
  return newest == nullptr ? Version() : newest->version;
}

std::string library_file(std::string_view library, const Version& cuda, bool is_windows) {
  const std::string abi = abi_of(library, cuda);
  if (abi.empty()) return "";
  if (!is_windows) return concat("lib", library, ".so.", abi);
  const std::string number = replace_all(abi, ".", "");
  const std::string padded = contains(abi, ".") ? number : number + "0";
  if (library == "nvJitLink") return concat("nvJitLink_", padded, "_0.dll");
  if (library == "nvrtc") return concat("nvrtc64_", padded, "_0.dll");
  return concat(library, "64_", number, ".dll");
}

std::string cudnn_file(const Version& cudnn, bool is_windows) {
  return is_windows ? concat("cudnn64_", cudnn.major_part(), ".dll")
                    : concat("libcudnn.so.", cudnn.major_part());
}

std::string title_of(std::string_view package) {
  constexpr std::pair<std::string_view, std::string_view> kTitles[] = {
      {"torch", "PyTorch"},
      {"tensorflow", "TensorFlow"},
      {"jax", "JAX"},
      {"cupy", "CuPy"},
      {"onnxruntime", "ONNX Runtime"}};
  for (const auto& [name, title] : kTitles) {
    if (name == package) return std::string(title);
  }
  return std::string(package);
}

}  // namespace warptrace::setup
