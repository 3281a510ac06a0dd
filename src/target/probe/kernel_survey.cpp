// NVIDIA's kernel module: the one that is loaded, and the one that the next boot will load.
#include <algorithm>
#include <cstdlib>

#include "base/spelling.h"
#include "base/text.h"
#include "protocol/facts_names.h"
#include "symbols/elf_file.h"
#include "target/probe/surveys.h"

namespace warptrace::probe {
namespace {

Strings driver_packages(std::string_view dpkg_status) {
  Strings packages;
  for (std::string_view rest = dpkg_status; !rest.empty(); rest = text_after(rest, "\n\n")) {
    const std::string_view entry = rest.substr(0, rest.find("\n\n"));
    if (!contains(entry, "nvidia") && !contains(entry, "cuda")) continue;
    const std::string name = setting(entry, "Package", ':');
    if (!setting(entry, "Status", ':').ends_with(" installed")) continue;
    for (const char* pattern :
         {"nvidia-driver*", "nvidia-open*", "nvidia-dkms-*", "nvidia-kernel-*", "nvidia-utils-*",
          "nvidia-headless-*", "libnvidia-compute*", "libnvidia-ml1", "libcuda1*",
          "cuda-drivers*"}) {
      if (matches_wildcard(name, pattern)) add_new(packages, name);
    }
  }
  return packages;
}

void read_loaded_module(Tree& tree, facts::Driver& driver) {
  const std::string text = tree.text("/proc/driver/nvidia/version");
  const std::string_view banner = std::string_view(text).substr(0, text.find('\n'));
  for (const std::string_view word : split(banner, ' ')) {
    if (!driver.loaded_module && Version(word).size() >= 2) driver.loaded_module = Version(word);
  }
  if (driver.loaded_module) {
    driver.is_open_module = contains(banner, "Open Kernel Module");
  } else {
    driver.loaded_module = Version(tree.text("/sys/module/nvidia/version"));
  }
}

void read_rights_to_counters(Tree& tree, facts::Driver& driver) {
  constexpr std::uint64_t kSysAdminOrPerfmon = std::uint64_t{1} << 21 | std::uint64_t{1} << 38;
  driver.has_mig_instances =
      !tree.first("/proc/driver/nvidia/capabilities", {"gpu*/mig/gi*"}).empty();
  const std::string restricted =
      setting(tree.text("/proc/driver/nvidia/params"), "RmProfilingAdminOnly", ':');
  const std::string rights = setting(tree.text("/proc/self/status"), "CapEff", ':');
  if (restricted == "0") driver.lets_user_profile = true;
  if (restricted == "1" && !rights.empty())
    driver.lets_user_profile =
        (std::strtoull(rights.c_str(), nullptr, 16) & kSysAdminOrPerfmon) != 0;
}

Version version_in_module(Tree& tree, const std::string& path) try {
  std::optional<File> file = tree.open(path);
  if (!file) return {};
  const ElfFile module(*file);
  const ElfFile::Section* section = module.find(".modinfo");
  if (section == nullptr) return {};
  return Version(text_after('\0' + module.read(*section), std::string_view("\0version=", 9)));
} catch (const Error&) {
  return {};
}

// Most distributions compress their modules, and then DKMS's records or modinfo must tell.
Version module_built_for(Tree& tree, const std::string& kernel) {
  const std::string path = tree.first(
      "/lib/modules/" + kernel,
      {"updates/dkms/nvidia.ko", "updates/dkms/nvidia-current*.ko", "extra*/nvidia.ko",
       "extra/nvidia/nvidia.ko", "kernel/nvidia-*/nvidia.ko", "kernel/drivers/video/nvidia.ko"});
  if (Version version = version_in_module(tree, path)) return version;
  for (const std::string& link :
       tree.find("/var/lib/dkms", concat("nvidia*/kernel-", kernel, "-*"))) {
    if (contains(link, "/nvidia-fs/")) continue;
    // It leads to VERSION/KERNEL/ARCHITECTURE.
    return Version(facts::name_of(facts::folder_of(facts::folder_of(tree.real_path(link)))));
  }
  const std::string modinfo = tree.first("/", {"usr/sbin/modinfo", "sbin/modinfo"});
  if (modinfo.empty()) return {};
  return Version(ask_program(tree, {modinfo, "-k", kernel, "-F", "version", "nvidia"}));
}

// A boot loader starts the newest. Removed kernels leave folders behind, but not their own modules.
std::string next_kernel(Tree& tree) {
  std::string newest(trim(tree.text("/proc/sys/kernel/osrelease")));
  const auto number = [](const std::string& name) { return Version(replace_all(name, "-", ".")); };
  for (const std::string& name : tree.list("/lib/modules")) {
    const bool is_whole = newest.empty() || tree.exists(concat("/lib/modules/", name, "/kernel"));
    if (is_whole && number(name) > number(newest)) newest = name;
  }
  return newest;
}

}  // namespace

void survey_kernel_module(Tree& tree, facts::Machine& machine) {
  if (machine.is_windows()) return;
  facts::Driver& driver = machine.driver;
  read_loaded_module(tree, driver);
  read_rights_to_counters(tree, driver);
  for (const char* pattern : {"var/lib/dkms/nvidia*/*/source", "usr/src/nvidia-*/dkms.conf"}) {
    for (const std::string& path : tree.find("/", pattern)) {
      const Version version = Version::find_in(facts::name_of(facts::folder_of(path)));
      driver.module_sources = std::max(driver.module_sources, version);
    }
  }
  const std::string kernel = next_kernel(tree);
  const Version built = kernel.empty() ? Version() : module_built_for(tree, kernel);
  driver.module_on_disk = built ? built : driver.module_sources;
  if (built) driver.module_kernel = kernel;
  driver.nouveau_is_loaded = tree.exists("/sys/module/nouveau");
  driver.has_secure_boot =
      tree.bytes(tree.first("/sys/firmware/efi/efivars", {"SecureBoot-*"})).ends_with('\1');
  for (const char* device : {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/dxg"}) {
    if (tree.exists(device)) driver.device_files.emplace_back(device);
  }
  driver.packages = driver_packages(tree.text("/var/lib/dpkg/status"));
}

}  // namespace warptrace::probe
