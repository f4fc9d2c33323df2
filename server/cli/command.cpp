#include "server/cli/command.hpp"

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include <locale>
#include <type_traits>

#include "core/data/basics.hpp"
#include "proto/text/number.hpp"
#include "proto/text/text.hpp"

namespace crowdcal {
namespace {

std::string typed_name;

// A flag that was given no variable gets CROWDCAL_COMMAND_FLAG. The help says so once, not beside each.
void name_variables(CLI::App& command) {
  const auto lacks_variable = [&](CLI::Option* option) {
    return !option->get_lnames().empty() && option != command.get_help_ptr() && option->get_envname().empty();
  };
  for (CLI::Option* option : command.get_options(lacks_variable)) {
    std::string variable = fmt::format("crowdcal_{}_{}", command.get_name(), option->get_lnames().front());
    for (char& letter : variable) letter = letter == '-' ? '_' : std::toupper(letter, std::locale::classic());
    option->option_text(fmt::format("{} ", trimmed(CLI::Formatter().make_option_opts(option))))->envname(variable);
    command.footer(fmt::format("Each flag has a variable, such as {} for {}.", variable, option->get_name()));
  }
}

}  // namespace

const std::string& program_name() { return typed_name; }

Option Option::required() const { return Option(option_->required()); }
Option Option::env(const std::string& variable) const { return Option(option_->envname(variable)); }
Option Option::value_name(const std::string& name) const { return Option(option_->type_name(name)); }
Option Option::group(const std::string& heading) const { return Option(option_->group(heading)); }

Option Option::one_of(const std::vector<std::string>& choices) const {
  return Option(
      option_->check(CLI::IsMember(choices).description(""))->type_name(fmt::format("{}", fmt::join(choices, "|"))));
}

Option Option::within(double low, double high) const {
  // CLI11's own range lets NaN through.
  return Option(option_->check([low, high](const std::string& text) {
    const bool inside = Range{low, high}.contains(parse_number(text).value_or(kMissing));
    return inside ? std::string() : fmt::format("{} is not a number from {} to {}", text, low, high);
  }));
}

Command Command::subcommand(const std::string& name, const std::string& help) const {
  CLI::App* command = app_->add_subcommand(name, help);
  // Not sooner, since CLI11 checks the variables of every command, whichever is run.
  command->preparse_callback([command](std::size_t /*words_left*/) { name_variables(*command); });
  return Command(*command);
}

template <class T>
Option Command::option(const std::string& name, T& target, const std::string& help) const {
  CLI::Option* added = app_->add_option(name, target, help);
  if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    // A repeated flag takes one word each time, and leaves the next to the positional arguments.
    if (!added->get_positional()) added->allow_extra_args(false);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    added->capture_default_str();
  }
  return Option(added);
}

template Option Command::option(const std::string&, std::string&, const std::string&) const;
template Option Command::option(const std::string&, int&, const std::string&) const;
template Option Command::option(const std::string&, unsigned&, const std::string&) const;
template Option Command::option(const std::string&, std::size_t&, const std::string&) const;
template Option Command::option(const std::string&, double&, const std::string&) const;
template Option Command::option(const std::string&, std::optional<double>&, const std::string&) const;
template Option Command::option(const std::string&, std::optional<int>&, const std::string&) const;
template Option Command::option(const std::string&, std::vector<std::string>&, const std::string&) const;

Option Command::flag(const std::string& name, bool& target, const std::string& help) const {
  return Option(app_->add_flag(name, target, help));
}

void Command::action(std::function<void()> run) const { app_->callback(std::move(run)); }

int run_program(int argc, char** argv, void (*add_commands)(Command)) {
  try {
    typed_name = argc > 0 ? argv[0] : "crowdcal";
    CLI::App app("The calibration server for crowdsensing", "crowdcal");
    app.set_version_flag("--version", "crowdcal " CROWDCAL_VERSION);
    app.require_subcommand(0, 1);
    add_commands(Command(app));
    CLI11_PARSE(app, argc, argv);
    if (app.get_subcommands().empty()) std::cout << app.help();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "crowdcal: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace crowdcal
