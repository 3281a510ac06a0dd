#include "setup/remedies.h"

#include <algorithm>

#include "base/text.h"

namespace warptrace::setup {
namespace {

constexpr std::string_view kArchive = "https://developer.nvidia.com/cuda-toolkit-archive";

bool is_like(const Situation& situation, std::string_view family) {
  return std::ranges::find(situation.distributions, family) != situation.distributions.end();
}

// "" for a distribution that has none of these, such as Arch.
std::string system_install(const Situation& situation) {
  const std::string sudo = situation.is_container ? "" : "sudo ";
  if (is_like(situation, "rhel") || is_like(situation, "fedora") || is_like(situation, "centos"))
    return sudo + "dnf install ";
  if (is_like(situation, "suse")) return sudo + "zypper install ";
  const bool has_apt = situation.distributions.empty() || is_like(situation, "debian") ||
                       is_like(situation, "ubuntu");
  return has_apt && !situation.is_windows() ? sudo + "apt-get install " : "";
}

bool uses_conda(const Situation& situation) { return !situation.python.conda_prefix.empty(); }

std::string conda_install(const Situation& situation, std::string_view channels) {
  const std::string prefix = shown(situation, situation.python.conda_prefix);
  return concat("conda install ",
                prefix.empty() ? "" : "-p " + quote(prefix, situation.shell) + " ", channels, " ");
}

std::string torch_arguments(const Situation& situation, const Build& build,
                            const std::string& version) {
  std::string companions;
  for (const facts::Package& package : situation.python.packages) {
    const bool follows = package.name == "torchvision" || package.name == "torchaudio";
    if (follows && !contains(companions, package.name)) companions += " " + package.name;
  }
  return concat("\"torch==", version, "\"", companions,
                " --index-url https://download.pytorch.org/whl/cu",
                replace_all(build.cuda.text(), ".", ""));
}

std::string pip_arguments(const Situation& situation, const Build& build,
                          const std::string& version) {
  if (build.package == "torch") return torch_arguments(situation, build, version);
  const bool has_extra = brings_its_libraries(build, situation.os);
  const int major = build.cuda.major_part();
  std::string name = "onnxruntime-gpu";
  std::string index;
  if (build.package == "tensorflow") {
    name = build.first < Version("2.1") ? "tensorflow-gpu" : "tensorflow";
    if (has_extra) name += "[and-cuda]";
  } else if (build.package == "jax" && build.first >= Version("0.4.26")) {
    name = concat("jax[cuda", major, "]");
  } else if (build.package == "jax") {
    name = has_extra ? concat("jax[cuda", major, "_pip]") : "jax[cuda]";
    index = " -f https://storage.googleapis.com/jax-releases/jax_cuda_releases.html";
  } else if (build.package == "cupy") {
    const bool is_per_major = build.first >= Version("11") && build.cuda >= Version("11.2");
    name = concat("cupy-cuda", major, is_per_major ? "x" : concat(build.cuda.part(1)));
  }
  return concat("\"", name, "==", version, "\"", index);
}

}  // namespace

std::string shown(const Situation& situation, const std::string& path) {
  return situation.is_windows() ? replace_all(path, "/", "\\") : path;
}

std::string visual_studio(int msc_ver) {
  constexpr std::pair<int, int> kYears[] = {
      {1950, 2026}, {1930, 2022}, {1920, 2019}, {1910, 2017}, {1900, 2015}};
  for (const auto& [first, year] : kYears) {
    if (msc_ver >= first) return concat("Visual Studio ", year);
  }
  return "Visual Studio 2013";
}

bool brings_its_libraries(const Build& build, Os os) {
  if (build.package == "tensorflow") return os != Os::kWindows && build.first >= Version("2.14");
  return build.package == "torch" || (build.package == "jax" && build.first >= Version("0.4.8"));
}

bool is_jetson(const Version& capability) {
  return contains(" 3.2 5.3 6.2 7.2 8.7 11.0 ", concat(" ", capability.text(), " "));
}

bool has_jetson(const Situation& situation) {
  return std::ranges::any_of(situation.gpus, is_jetson, &facts::Gpu::capability);
}

Fix install_driver(const Situation& situation, const Version& least) {
  if (has_jetson(situation))
    return {"A Jetson's driver comes with JetPack, so update that. Install no other driver."};
  Version last;
  for (const facts::Gpu& gpu : situation.gpus) {
    const Architecture* architecture = find_architecture(gpu.capability);
    if (architecture != nullptr && architecture->last_driver &&
        (!last || architecture->last_driver < last))
      last = architecture->last_driver;
  }
  std::string which = least ? concat("driver ", least.text(), " or later") : "NVIDIA's driver";
  if (last) which += concat(", up to branch ", last.text(), ", the last for this GPU");
  if (situation.os != Os::kLinux) {
    return {concat("On Windows, install ", which, ", from https://www.nvidia.com/drivers.",
                   situation.os == Os::kWsl ? " Install none inside WSL." : "")};
  }
  if (situation.is_container) return {concat("On the container's host, install ", which, ".")};
  Fix fix{concat("Install ", which, ".")};
  const std::string branch = last ? "-" + last.text() : "";
  if (is_like(situation, "ubuntu")) {
    fix.commands = {last ? "sudo apt-get install nvidia-driver" + branch
                         : "sudo ubuntu-drivers install"};
  } else if (is_like(situation, "arch") && !last) {
    fix.commands = {"sudo pacman -Syu nvidia-open-dkms"};
  } else if (const std::string install = system_install(situation); !install.empty()) {
    fix.advice += " It is in NVIDIA's package repository.";
    // The open module serves only Turing and later, and is the only one for Blackwell.
    const bool is_recent = !last && !situation.gpus.empty();
    fix.commands = {concat(install, is_recent ? "nvidia-open" : "cuda-drivers" + branch)};
  }
  if (!fix.commands.empty()) fix.commands.emplace_back("sudo reboot");
  return fix;
}

Fix install_toolkit(const Situation& situation, const Version& cuda) {
  const std::string name = concat("Install CUDA ", cuda.first(2).text());
  const std::string install = system_install(situation);
  if (uses_conda(situation)) {
    return {
        name + " into the environment.",
        {concat(conda_install(situation, "-c conda-forge"),
                cuda.major_part() >= 12 ? "cuda-toolkit=" : "cudatoolkit=", cuda.first(2).text())}};
  }
  if (situation.is_windows() && cuda >= Version("11.3"))
    return {name + ".", {concat("winget install Nvidia.CUDA --version ", cuda.first(2).text())}};
  if (install.empty()) return {concat(name, " from ", kArchive, ".")};
  // Unlike the package "cuda", this one brings no driver, which WSL must not get.
  return {concat(name, " from NVIDIA's package repository, or from ", kArchive, "."),
          {concat(install, "cuda-toolkit-", cuda.major_part(), "-", cuda.part(1))}};
}

Fix install_nvcc(const Situation& situation, const Version& cuda) {
  const std::string version = cuda.first(2).text();
  if (!uses_conda(situation) || cuda < Version("11.3")) {
    Situation without_conda = situation;
    without_conda.python = {};
    return install_toolkit(without_conda, cuda)
        .then({"", {apply_env_command(version, situation.shell)}});
  }
  return {concat("Put nvcc ", version,
                 " into the environment, which needs no root, and build with it."),
          {concat(conda_install(situation, concat("-c nvidia/label/cuda-", version, ".0")),
                  "cuda-nvcc cuda-libraries-dev"),
           apply_env_command(version, situation.shell)}};
}

Fix install_cudnn(const Situation& situation, const Version& cudnn, const Version& cuda) {
  const int major = cudnn.major_part();
  const std::string least = cudnn.first(2).text();
  const std::string name = concat("Install cuDNN ", cudnn.size() > 1 ? least + " or a later " : "",
                                  major, ".x, built for CUDA ", cuda.first(2).text());
  const std::string range = concat(">=", least, ",<", major + 1, "\"");
  if (uses_conda(situation))
    return {name + ".", {concat(conda_install(situation, "-c conda-forge"), "\"cudnn", range)}};
  Fix fix{name + ", from https://developer.nvidia.com/cudnn-archive"};
  const std::string install = system_install(situation);
  if (install.empty()) {
    fix.advice += ", and copy its folders into the toolkit's.";
  } else if (major >= 9) {
    fix.advice += " or NVIDIA's package repository.";
    fix.commands = {concat(install, "libcudnn", major, "-cuda-", cuda.major_part())};
  } else {
    fix.advice += " or NVIDIA's package repository.";
    const std::string pin =
        concat("\"libcudnn", major, "=*+cuda", cuda.major_part(), ".", cuda.part(1), "\"");
    fix.commands = {install + (contains(install, "apt") ? pin : concat("libcudnn", major))};
  }
  return fix;
}

Fix use_gcc(const Situation& situation, int major, const std::string& installed) {
  Fix fix{concat("Give nvcc GCC ", major, " as its host compiler.")};
  std::string compiler = replace_all(installed, "/bin/gcc", "/bin/g++");
  if (installed.empty()) {
    const std::string install = system_install(situation);
    compiler = concat("/usr/bin/g++-", major);
    if (contains(install, "dnf")) {
      compiler = concat("/opt/rh/gcc-toolset-", major, "/root/usr/bin/g++");
      fix.commands = {concat(install, "gcc-toolset-", major)};
    } else if (contains(install, "zypper")) {
      fix.commands = {concat(install, "gcc", major, "-c++")};
    } else if (!install.empty()) {
      fix.commands = {concat(install, "gcc-", major, " g++-", major)};
    } else {
      fix.advice += concat(" Install it first; Arch's package is gcc", major, ".");
    }
  }
  // nvcc reads the first from 11.5 on, and CMake the second.
  fix.commands.push_back(assignment("NVCC_PREPEND_FLAGS", "-ccbin " + compiler, situation.shell));
  fix.commands.push_back(assignment("CUDAHOSTCXX", compiler, situation.shell));
  fix.advice += " An nvcc before 11.5 needs -ccbin on its command line.";
  return fix;
}

std::string pip_command(const Situation& situation, const facts::Package& present,
                        std::string_view verb) {
  const std::string& path = situation.python.executable;
  const std::string python =
      quote(path.empty() ? "python" : shown(situation, path), situation.shell);
  if (present.installer == "uv") return concat("uv pip ", verb, " --python ", python);
  const bool needs_call = situation.shell == Shell::kPowerShell && python.starts_with('\'');
  return concat(needs_call ? "& " : "", python, " -m pip ", verb);
}

Fix install_build(const Situation& situation, const Build& build, const facts::Package& present) {
  const Version current(present.version);
  Version version = current && build.covers(current) ? current : build.last;
  if (contains(present.version, "dev")) version = build.last;  // nightlies are not kept
  const std::string pattern = version.text() + (version.size() < 3 ? ".*" : "");
  Fix fix{concat("Install ", title_of(build.package), " ", version.text(), " built for CUDA ",
                 build.cuda.text(), ".")};
  if (!build.runs_on_python(situation.python.version))
    fix.advice += concat(" It needs Python ", build.python, ".");

  if (present.installer == "conda" && build.package == "torch" && version < Version("2.6")) {
    const bool is_recent = version >= Version("1.13");
    fix.commands = {concat(
        conda_install(situation, is_recent ? "-c pytorch -c nvidia" : "-c pytorch"), "pytorch=",
        version.text(), is_recent ? " pytorch-cuda=" : " cudatoolkit=", build.cuda.text())};
    return fix;
  }
  std::string install = pip_command(situation, present, "install");
  // Otherwise pip finds an installed build for another CUDA good enough.
  if (build.package == "torch") install += " --force-reinstall";
  if (!present.folder.empty()) {
    // These have a package for each variant, and all variants share their files.
    for (const facts::Package& other : situation.python.packages) {
      if (build.package != "torch" && build.package != "jax" && other.build.empty() &&
          (other.name == build.package || other.name.starts_with(build.package + "-c") ||
           other.name == build.package + "-gpu" || other.name == build.package + "-intel")) {
        fix.commands.push_back(concat(pip_command(situation, present, "uninstall"), " ",
                                      quote(other.name, situation.shell)));
      }
    }
    if (!present.folder.ends_with("-packages"))
      install += " --upgrade --target " + quote(shown(situation, present.folder), situation.shell);
  }
  fix.commands.push_back(concat(install, " ", pip_arguments(situation, build, pattern)));
  return fix;
}

}  // namespace warptrace::setup
