#include "server/cli/command.hpp"

namespace crowdcal {

// Each command has a file of its own, which defines `void add_NAME(Command program)`. Help lists them in this order.
#define ADD_COMMAND(name)   \
  void add_##name(Command); \
  add_##name(program)

void add_commands(Command program) {
  ADD_COMMAND(serve);
  ADD_COMMAND(calibrate);
}

}  // namespace crowdcal

int main(int argc, char** argv) { return crowdcal::run_program(argc, argv, crowdcal::add_commands); }
