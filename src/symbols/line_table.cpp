#include "symbols/line_table.h"

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "symbols/dwarf_cursor.h"

namespace warptrace {
namespace {

struct Row {
  std::uint64_t address = 0;
  std::uint64_t file = 1;
  std::uint64_t line = 1;
  std::uint64_t inlined_at = 0;  // a row of the same sequence, from 1
};

// One compilation unit's line program.
class Unit {
 public:
  explicit Unit(DwarfCursor bytes) : program_(bytes) {
    const auto version = program_.fixed<std::uint16_t>();
    DwarfCursor header(program_.take(program_.fixed<std::uint32_t>()));
    step_ = header.fixed<std::uint8_t>();
    header.take(version >= 4 ? 2 : 1);
    line_base_ = header.fixed<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): a number
    line_range_ = header.fixed<std::uint8_t>();
    first_special_ = header.fixed<std::uint8_t>();
    if (version < 2 || version > 4 || line_range_ == 0 || first_special_ == 0) {
      program_ = DwarfCursor({});
      return;
    }
    operand_counts_ = header.take(first_special_ - 1);
    read_files(header);
  }

  Stack find(std::uint64_t address) {
    while (run_sequence()) {
      if (address < rows_.front().address || address >= state_.address) continue;
      const auto after = std::ranges::find_if(
          rows_.begin() + 1, rows_.end(), [&](const Row& row) { return row.address > address; });
      return chain_from(static_cast<std::uint64_t>(after - rows_.begin()));
    }
    return {};
  }

 private:
  enum Opcode : std::uint8_t {
    kExtended = 0,
    kCopy = 1,
    kAdvancePc = 2,
    kAdvanceLine = 3,
    kSetFile = 4,
    kConstAddPc = 8,
    kFixedAdvancePc = 9,
  };
  enum Extension : std::uint8_t { kEndSequence = 1, kSetAddress = 2, kNvidiaInlinedCall = 0x90 };

  void read_files(DwarfCursor& header) {
    std::vector<std::string_view> folders;
    for (std::string_view name; !(name = header.text()).empty();) folders.push_back(name);
    for (std::string_view name; !(name = header.text()).empty();) {
      const std::uint64_t folder = header.leb128() - 1;
      header.leb128();  // its time
      header.leb128();  // its size
      const bool is_absolute = name.starts_with('/') || name.substr(1).starts_with(':');
      files_.push_back(folder < folders.size() && !is_absolute ? concat(folders[folder], "/", name)
                                                               : std::string(name));
    }
  }

  // Leaves its rows in rows_, and its end in state_. False if there is no further one.
  bool run_sequence() {
    rows_.clear();
    state_ = {};
    while (!program_.is_at_end()) {
      const auto opcode = program_.fixed<std::uint8_t>();
      if (opcode != kExtended) {
        run(opcode);
        continue;
      }
      DwarfCursor operands(program_.take(program_.leb128()));
      const auto extension = operands.fixed<std::uint8_t>();
      if (extension == kSetAddress) state_.address = operands.fixed<std::uint64_t>();
      if (extension == kNvidiaInlinedCall) state_.inlined_at = operands.leb128();
      if (extension == kEndSequence && !rows_.empty()) return true;
      if (extension == kEndSequence) state_ = {};
    }
    return false;
  }

  void run(unsigned opcode) {
    if (opcode >= first_special_) {
      const unsigned special = opcode - first_special_;
      state_.address += special / line_range_ * step_;
      state_.line += static_cast<std::uint64_t>(line_base_ + special % line_range_);
      rows_.push_back(state_);
    } else if (opcode == kCopy) {
      rows_.push_back(state_);
    } else if (opcode == kAdvancePc) {
      state_.address += program_.leb128() * step_;
    } else if (opcode == kAdvanceLine) {
      state_.line += program_.leb128(true);
    } else if (opcode == kSetFile) {
      state_.file = program_.leb128();
    } else if (opcode == kConstAddPc) {
      state_.address += (255 - first_special_) / line_range_ * step_;
    } else if (opcode == kFixedAdvancePc) {
      state_.address += program_.fixed<std::uint16_t>();
    } else {
      for (auto left = number_at<std::uint8_t>(operand_counts_, opcode - 1); left > 0; --left)
        program_.leb128();
    }
  }

  Stack chain_from(std::uint64_t number) const {
    Stack chain;
    while (number > 0) {
      const Row& row = rows_[number - 1];
      chain.push_back({.file = row.file - 1 < files_.size() ? files_[row.file - 1] : "",
                       .line = static_cast<std::uint32_t>(row.line)});
      number = row.inlined_at < number ? row.inlined_at : 0;
    }
    return chain;
  }

  DwarfCursor program_;
  std::uint64_t step_ = 0;
  std::int64_t line_base_ = 0;
  unsigned line_range_ = 0;
  unsigned first_special_ = 0;
  std::string_view operand_counts_;
  std::vector<std::string> files_;
  std::vector<Row> rows_;
  Row state_;
};

}  // namespace

Stack lines_at(std::string_view table, std::uint64_t address) {
  for (DwarfCursor units(table); !units.is_at_end();) {
    Stack found = Unit(DwarfCursor(units.take(units.fixed<std::uint32_t>()))).find(address);
    if (!found.empty()) return found;
  }
  return {};
}

}  // namespace warptrace
