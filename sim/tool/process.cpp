#include "tool/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <future>
#include <sstream>
#include <system_error>

namespace upsweep::tool {
namespace {

[[noreturn]] void throw_system_error(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

}  // namespace

ending run(const command& line, const redirection& streams, const std::function<bool()>& may_go_on) {
  std::vector<char*> arguments;
  for (const std::string& word : line) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int stream, const std::filesystem::path& file, int flags) {
    if (!file.empty()) posix_spawn_file_actions_addopen(&actions, stream, file.c_str(), flags, 0600);
  };
  redirect(STDIN_FILENO, streams.input, O_RDONLY);
  redirect(STDOUT_FILENO, streams.output, O_WRONLY | O_CREAT | O_TRUNC);
  redirect(STDERR_FILENO, streams.errors, O_WRONLY | O_CREAT | O_TRUNC);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw_system_error(error, "cannot run " + line[0]);
  // It is reaped only afterwards, so its number cannot pass to another process before the kill.
  const auto exited = std::async(std::launch::async, [child] {
    siginfo_t ignored;
    waitid(P_PID, child, &ignored, WEXITED | WNOWAIT);
  });
  while (may_go_on && exited.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) {
    if (!may_go_on()) kill(child, SIGKILL);
  }
  exited.wait();
  int status = 0;
  if (waitpid(child, &status, 0) < 0) throw_system_error(errno, "cannot wait for " + line[0]);
  return WIFEXITED(status) ? ending{WEXITSTATUS(status), 0} : ending{0, WTERMSIG(status)};
}

std::string output_of(const command& line) {
  const scratch_folder scratch;
  run(line, {{}, scratch / "output", scratch / "errors"});
  return read_file(scratch / "output");
}

std::filesystem::path find_program(const std::string& name) {
  const auto can_run = [](const std::filesystem::path& file) {
    std::error_code unreadable;
    return is_regular_file(file, unreadable) && access(file.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return can_run(name) ? name : "";
  const char* path = std::getenv("PATH");
  std::istringstream folders(path ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const auto file = std::filesystem::path(folder.empty() ? "." : folder) / name; can_run(file))
      return file;
  }
  return {};
}

std::string read_file(const std::filesystem::path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) throw_system_error(errno, "cannot read " + file.string());
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

void write_file(const std::filesystem::path& file, const std::string& text) {
  std::ofstream out(file, std::ios::binary);
  if (!(out << text << std::flush)) throw_system_error(errno, "cannot write " + file.string());
}

scratch_folder::scratch_folder() {
  std::string name = std::filesystem::temp_directory_path() / "upsweep-XXXXXX";
  if (!mkdtemp(name.data())) throw_system_error(errno, "cannot make " + name);
  path_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace upsweep::tool
