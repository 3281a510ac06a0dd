#include "symbols/native/module_symbols.h"

#include "symbols/windows/symbol_session.h"

namespace warptrace {

struct ModuleSymbols::State {
  State() : session(GetCurrentProcess()) {}
  explicit State(const std::string& path) : session(path), base(SymbolSession::kFileBase) {}
  SymbolSession session;
  std::uint64_t base = 0;
};

ModuleSymbols::ModuleSymbols() : state_(std::make_unique<State>()) {}

ModuleSymbols::ModuleSymbols(const std::string& path) : state_(std::make_unique<State>(path)) {}

ModuleSymbols::~ModuleSymbols() = default;

Stack ModuleSymbols::frames_at(std::uint64_t offset) const {
  return {state_->session.describe(state_->base + offset)};
}

}  // namespace warptrace
