// A .wtr file that was converted from a cut or damaged one is whole itself. It carries what reading
// the original had lost as properties of one batch.
#pragma once

#include "trace/batch.h"
#include "trace/trace.h"

namespace warptrace {

void pass_on_damage(const Damage& damage, Batch& batch);

// Adds those properties to `damage`, and removes them from the batch.
void take_inherited_damage(Batch& batch, Damage& damage);

}  // namespace warptrace
