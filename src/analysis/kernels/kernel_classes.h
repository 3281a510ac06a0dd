#pragma once

#include <vector>

#include "analysis/kernels/kernel_kind.h"
#include "analysis/stacks/call_sites.h"

namespace warptrace {

// The class of each kernel: by its name, and by the operator and the code that launched it.
class KernelClasses {
 public:
  // It does not read the trace's operations, so it also serves any selection of them.
  KernelClasses(const Trace& trace, const CallSites& sites);

  // By its name alone. Work that is no kernel is unknown.
  const KernelKind& kind_of(const Operation& operation) const {
    return kinds_[kind_of_work_[operation.work]];
  }
  KernelClass class_of(const Operation& kernel) const;
  bool communicates(const Operation& operation) const {
    return kind_of(operation).its_class == KernelClass::kCommunication;
  }

  // Whether the user's own line called contiguous(), and not a library inside its operator.
  bool is_users_copy(const Operation& kernel) const { return context_of(kernel).is_users_copy; }
  bool needs_channels_first(const Operation& kernel) const {
    return kind_of(kernel).role == KernelRole::kChannelsFirst ||
           context_of(kernel).needs_channels_first;
  }
  std::string_view operator_of(const Operation& kernel) const {
    return trace_.text(sites_.operator_of(sites_.stack_of(kernel)));
  }

  // Whether any of the trace's kernels may be such, which spares a look at them all.
  bool may_have(const auto& holds) const { return std::ranges::any_of(kinds_, holds); }
  bool may_have(KernelRole role) const {
    return std::ranges::count(kinds_, role, &KernelKind::role) > 0;
  }

 private:
  struct Context {
    KernelClass operators_class = KernelClass::kUnknownClass;
    bool is_in_optimizer = false;
    bool is_users_copy = false;
    bool needs_channels_first = false;
  };

  const Context& context_of(const Operation& kernel) const {
    return contexts_[sites_.stack_of(kernel)];
  }

  const Trace& trace_;
  const CallSites& sites_;
  std::vector<KernelKind> kinds_{1};
  std::vector<Index> kind_of_work_;
  std::vector<Context> contexts_;  // by stack
};

}  // namespace warptrace
