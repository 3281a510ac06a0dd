#pragma once

#include "trace/trace.h"

namespace warptrace {

// Makes unknown the sizes and launch shapes that no GPU allows, so that they enter no figure. Those
// operations, and those with a GPU or stream number that cannot be one, are counted in an
// `impossible-values` notice. Importers pass on a number that does not fit its field as the
// largest.
void discard_impossible_values(TraceDraft& trace);

}  // namespace warptrace
