#include <CLI/CLI.hpp>

int main(int argc, char** argv) {
  CLI::App app("The calibration server for crowdsensing", "crowdcal");
  app.set_version_flag("--version", "crowdcal " CROWDCAL_VERSION);
  CLI11_PARSE(app, argc, argv);
}
