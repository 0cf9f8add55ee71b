// Giving up the GIL and taking it back, in a thread that may outlive the interpreter.
#pragma once

#include <Python.h>
#include <unistd.h>

#include <exception>

namespace upsweep::python {

// Calls step(), which may take the GIL. Once the interpreter is exiting, Python before 3.14 ends a thread
// that does so by unwinding its stack, which aborts the process in a destructor or in nanobind. Such a thread
// sleeps here until the process ends, as it does in later versions.
template <class Step>
auto parking_at_exit(const Step& step) {
  try {
    return step();
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    for (;;) pause();
  }
}

// The GIL is released for as long as this lives.
class released_gil {
 public:
  released_gil() = default;
  released_gil(const released_gil&) = delete;
  released_gil& operator=(const released_gil&) = delete;
  ~released_gil() { take(); }

  // Calls step() with the GIL. Any Python code in it needs parking_at_exit, since that may lose the GIL too.
  template <class Step>
  auto holding(const Step& step) {
    struct releaser {
      ~releaser() { PyEval_SaveThread(); }
    };
    take();
    const releaser afterwards;
    return step();
  }

 private:
  void take() {
    parking_at_exit([&] { PyEval_RestoreThread(thread_); });
  }

  PyThreadState* thread_ = PyEval_SaveThread();
};

}  // namespace upsweep::python
