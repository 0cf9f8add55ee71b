// Requests on the CPU.
#include "call.hpp"

namespace upsweep::python {

void run_on_host(const request& asked, lender& memory) {
  const verb_entry& verb = verb_entry::named(asked.verb);
  const host_call scope(host, verb.name, {}, {});
  call here(verb.name, host, asked, memory, on_cpu);
  verb.run(here);
}

}  // namespace upsweep::python
