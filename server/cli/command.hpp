#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "core/support/result.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace crowdcal {

// Option and Command are a thin face on CLI11, which is too slow to compile for each command to include it.
class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required() const;
  Option env(const std::string& variable) const;
  Option value_name(const std::string& name) const;
  Option one_of(const std::vector<std::string>& choices) const;
  Option within(double low, double high) const;
  Option group(const std::string& heading) const;

 private:
  CLI::Option* option_;
};

class Command {
 public:
  explicit Command(CLI::App& app) : app_(&app) {}

  Command subcommand(const std::string& name, const std::string& help) const;

  // A name without dashes is positional. The target must outlive parsing, and its value is the default. T is
  // std::string, int, unsigned, std::size_t, double, an optional double or int, or a vector of strings.
  template <class T>
  Option option(const std::string& name, T& target, const std::string& help) const;
  Option flag(const std::string& name, bool& target, const std::string& help) const;

  // What the command does once its options are parsed. An exception ends the program with its message and status 1.
  void action(std::function<void()> run) const;

 private:
  CLI::App* app_;
};

// Parses the command line, runs the command that it names, and returns the exit status.
int run_program(int argc, char** argv, void (*add_commands)(Command program));

// As it was typed, for commands that the user is to copy.
const std::string& program_name();

// The value, or else the end of the command. `context` goes before the message, and is usually a file's name.
template <class T, class Error>
T or_stop(Result<T, Error> result, const std::string& context = "") {
  if (!result) throw std::runtime_error((context.empty() ? "" : context + ": ") + result.error().message);
  return *std::move(result);
}

}  // namespace crowdcal
