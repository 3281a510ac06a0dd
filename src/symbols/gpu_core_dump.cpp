#include "symbols/gpu_core_dump.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/line_table.h"

namespace warptrace {
namespace {

using Section = ElfFile::Section;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

// Each table's `link` is its parent table, and its `info` the row there. Rows only grow from driver
// to driver, so a field that an old one lacks reads as 0.
enum SectionType : U32 {
  kRelocatedCubin = 0x80000007,
  kReturnAddresses = 0x80000008,
  kMultiprocessors = 0x8000000b,
  kGrids = 0x8000000c,
  kLanes = 0x8000000f,
};

std::string detail_of(U32 exception) {
  switch (exception) {
    case 5:
      return "an address beyond the block's shared memory or the thread's local memory";
    case 7:
      return "an address in a kind of memory that the instruction cannot use";
    case 17:
      return "an address beyond a cluster's shared memory";
    case 18:
      return "the shared memory of a cluster's block that had ended";
    case 19:
      return "an overwritten stack";
    case 35:
      return "a stack overflow";
    default:
      return {};  // the driver's error says as much
  }
}

std::string triple_at(std::string_view row, U64 offset) {
  return concat(number_at<U32>(row, offset), ",", number_at<U32>(row, offset + 4), ",",
                number_at<U32>(row, offset + 8));
}

struct Fault {
  U32 exception = 0;
  U64 instruction = 0;
  std::vector<U64> callers;
  std::string block;  // its row
  std::string lane;
};

class Dump {
 public:
  explicit Dump(const std::string& path) : file_(path, File::Mode::kRead), elf_(file_) {
    for (const Section& section : elf_.sections())
      children_[{section.type, section.link, section.info}] = &section;
  }

  std::optional<FaultSite> site() {
    std::optional<Fault> fault = fault_of_a_lane();
    if (!fault) fault = fault_of_a_multiprocessor();
    if (!fault) return std::nullopt;
    FaultSite site{.detail = detail_of(fault->exception), .source = "a GPU core dump"};
    if (!fault->block.empty()) site.block = triple_at(fault->block, 8);
    if (!fault->lane.empty()) site.thread = triple_at(fault->lane, 20);
    if (fault->instruction != 0) add_frames(site.stack, fault->instruction);
    for (const U64 caller : fault->callers) add_frames(site.stack, caller - 1);
    Stack kernel;
    add_frames(kernel, entry_of_kernel(*fault));
    if (!kernel.empty()) site.kernel = kernel.back().function;
    return site;
  }

 private:
  std::vector<std::string> rows_of(const Section* table) const {
    std::vector<std::string> rows;
    if (table == nullptr || table->entry_size == 0) return rows;
    const std::string bytes = elf_.read(*table);
    for (U64 at = 0; table->entry_size <= bytes.size() - at; at += table->entry_size)
      rows.push_back(bytes.substr(at, table->entry_size));
    return rows;
  }

  const Section* child(SectionType type, const Section& parent, std::size_t row) const {
    const auto found = children_.find(
        {type, static_cast<U32>(&parent - elf_.sections().data()), static_cast<U32>(row)});
    return found == children_.end() ? nullptr : found->second;
  }
  const Section& parent(const Section& table) const {
    if (table.link >= elf_.sections().size()) throw Error(file_.path() + " is damaged");
    return elf_.sections()[table.link];
  }
  std::string parent_row(const Section& table) const {
    const Section& rows = parent(table);
    return elf_.read(rows.offset + table.info * rows.entry_size, rows.entry_size);
  }

  std::optional<Fault> fault_of_a_lane() const {
    for (const Section& lanes : elf_.sections()) {
      if (lanes.type != kLanes) continue;
      const std::vector<std::string> rows = rows_of(&lanes);
      const auto lane = std::ranges::find_if(
          rows, [](const std::string& row) { return number_at<U32>(row, 32) != 0; });
      if (lane == rows.end()) continue;
      // The lane has moved on from the instruction, so its own counter is the second choice.
      const std::string warp = parent_row(lanes);
      Fault fault{.exception = number_at<U32>(*lane, 32),
                  .instruction = number_at<U32>(warp, 24) != 0 ? number_at<U64>(warp, 0)
                                                               : number_at<U64>(*lane, 0) - 1,
                  .block = parent_row(parent(lanes)),
                  .lane = *lane};
      // Most faults stop the whole warp, and then no one thread is to blame.
      if (std::any_of(lane + 1, rows.end(), [](auto& row) { return number_at<U32>(row, 32) != 0; }))
        fault.lane.clear();
      const auto index = static_cast<std::size_t>(lane - rows.begin());
      for (const std::string& call : rows_of(child(kReturnAddresses, lanes, index)))
        fault.callers.push_back(number_at<U64>(call, 8));
      return fault;
    }
    return std::nullopt;
  }

  // The warp may have ended before its store failed.
  std::optional<Fault> fault_of_a_multiprocessor() const {
    for (const Section& table : elf_.sections()) {
      if (table.type != kMultiprocessors) continue;
      for (const std::string& row : rows_of(&table)) {
        if (number_at<U32>(row, 8) == 0) continue;
        return Fault{.exception = number_at<U32>(row, 8),
                     .instruction = number_at<U32>(row, 12) != 0 ? number_at<U64>(row, 16) : 0};
      }
    }
    return std::nullopt;
  }

  U64 entry_of_kernel(const Fault& fault) const {
    std::vector<U64> entries;
    for (const Section& table : elf_.sections()) {
      for (const std::string& grid : rows_of(table.type == kGrids ? &table : nullptr)) {
        if (fault.block.empty() || number_at<U64>(grid, 0) == number_at<U64>(fault.block, 0))
          entries.push_back(number_at<U64>(grid, 24));
      }
    }
    return entries.size() == 1 ? entries.front() : fault.instruction;
  }

  void add_frames(Stack& stack, U64 address) {
    for (const Section& image : elf_.sections()) {
      if (image.type != kRelocatedCubin) continue;
      const ElfFile cubin(file_, image.offset);
      const bool holds_it = std::ranges::any_of(cubin.sections(), [address](const Section& code) {
        return code.address != 0 && code.name.starts_with(".text") &&
               address - code.address < code.size;
      });
      if (!holds_it) continue;
      const Section* table = cubin.find(".debug_line");
      Stack frames = table != nullptr ? lines_at(cubin.read(*table), address) : Stack();
      if (frames.empty()) frames.emplace_back();
      // A function that is private to a kernel is called $KERNEL$FUNCTION.
      const std::string name = cubin.function_at(address);
      frames.back().function = name.substr(name.rfind('$') + 1);
      stack.insert(stack.end(), frames.begin(), frames.end());
      return;
    }
  }

  File file_;
  ElfFile elf_;
  std::map<std::tuple<U32, U32, U32>, const Section*> children_;
};

}  // namespace

std::optional<FaultSite> read_gpu_core_dump(const std::string& path) { return Dump(path).site(); }

}  // namespace warptrace
