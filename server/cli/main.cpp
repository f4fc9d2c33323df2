#include "server/cli/command.hpp"

namespace crowdcal {

// Each command has a file of its own, which defines `void add_NAME(Command program)`. Help lists them in this order.
#define ADD_COMMAND(name)   \
  void add_##name(Command); \
  add_##name(program)

void add_commands(Command program) {
  ADD_COMMAND(demo);
  ADD_COMMAND(serve);
  ADD_COMMAND(calibrate);
  ADD_COMMAND(locate);
  ADD_COMMAND(reproduce);
  ADD_COMMAND(create);
  ADD_COMMAND(enrol);
  ADD_COMMAND(import);
  ADD_COMMAND(run);
  ADD_COMMAND(status);
  ADD_COMMAND(export);
  ADD_COMMAND(health);
  ADD_COMMAND(backup);
  ADD_COMMAND(restore);
  ADD_COMMAND(check);
}

}  // namespace crowdcal

int main(int argc, char** argv) { return crowdcal::run_program(argc, argv, crowdcal::add_commands); }
