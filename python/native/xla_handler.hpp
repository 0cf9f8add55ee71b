// Runs any verb as a foreign function of XLA's, on its stream and in its memory.
#pragma once

namespace upsweep::python {

// The attribute `verb` names it. `numbers` holds a bit for each of its arrays that is there, and then its
// options.
void* xla_handler(bool is_for_gpu);

}  // namespace upsweep::python
