#include "source/borrowed_storage.hpp"

#include <upsweep_sim/launch.hpp>

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "runtime/executable.hpp"
#include "runtime/fail.hpp"
#include "runtime/pages.hpp"

// What `extern __shared__` arrays name. The assembler gives it the margins of any other shared variable.
asm(R"(
  .pushsection .tbss.upsweep_sim_dynamic_shared, "awT", @nobits
  .globl upsweep_sim_dynamic_shared
  .type upsweep_sim_dynamic_shared, @object
  .size upsweep_sim_dynamic_shared, 227 << 10
  .align 1024
  .zero 1024
upsweep_sim_dynamic_shared:
  .zero (227 << 10) + 1024
  .popsection
)");
extern "C" __thread char upsweep_sim_dynamic_shared[];
static_assert(upsweep::sim::detail::most_shared_bytes == 227 << 10);

namespace upsweep::sim::detail {
namespace {

std::size_t shared_segment_bytes() {
  static const std::size_t bytes = [] {
    const dl_phdr_info image = executable_image();
    return std::find_if(image.dlpi_phdr, image.dlpi_phdr + image.dlpi_phnum,
                        [](auto& part) { return part.p_type == PT_TLS; })
        ->p_memsz;
  }();
  return bytes;
}

void* lend_storage(void* promise) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // The promise is never destroyed, so this thread leaves its allocator's state alone from here on.
  auto lent = std::move(*static_cast<std::promise<borrowed_storage>*>(promise));
  lent.set_value({thread_pointer(),
                  {static_cast<char*>(executable_image().dlpi_tls_data), shared_segment_bytes(),
                   upsweep_sim_dynamic_shared}});
  for (;;) pause();
}

// Thread-local storage comes out of a thread's stack, so many kernels would leave the host's threads none.
[[gnu::constructor]] void widen_default_stacks() {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  pthread_getattr_default_np(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_setstacksize(&attributes, bytes + shared_segment_bytes());
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace

borrowed_storage borrow_storage() {
  // A stack of our own is never handed to another thread, even after a fork.
  const std::size_t bytes = shared_segment_bytes() + (std::size_t{2} << 20);
  char* stack = map_pages(bytes);
  std::promise<borrowed_storage> promise;
  auto lent = promise.get_future();
  pthread_attr_t attributes;
  pthread_t lender{};
  pthread_attr_init(&attributes);
  if (!stack || pthread_attr_setstack(&attributes, stack, bytes) != 0 ||
      pthread_create(&lender, &attributes, lend_storage, &promise) != 0) {
    fail(program_failed, "no memory or thread is left for another resident block");
  }
  pthread_attr_destroy(&attributes);
  return lent.get();
}

// Not the built-in, since the compiler takes the thread pointer for a constant.
void* thread_pointer() {
  void* pointer = nullptr;
  asm volatile("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

void set_thread_pointer(void* pointer) {
  // The system call is much slower, but Linux allows the instruction only from 5.9 on.
  static const bool has_instruction = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;
  if (has_instruction) return __builtin_ia32_wrfsbase64(reinterpret_cast<std::uintptr_t>(pointer));
  if (pointer != thread_pointer()) syscall(SYS_arch_prctl, ARCH_SET_FS, pointer);
}

void* dynamic_shared_memory() { return upsweep_sim_dynamic_shared; }

}  // namespace upsweep::sim::detail
