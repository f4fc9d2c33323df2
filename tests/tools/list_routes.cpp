// Prints the route table, a line for each route: its method, its path, and the kinds of token that it takes.
#include <fmt/core.h>

#include "server/api/routes.hpp"

int main() {
  using namespace crowdcal;
  for (const Route& route : routes()) {
    fmt::print("{} {}", route.method, route.path);
    for (std::size_t kind = 0; kind < kNames<TokenKind>.size(); ++kind) {
      if ((route.callers & callers_with(static_cast<TokenKind>(kind))) != 0) fmt::print(" {}", kNames<TokenKind>[kind]);
    }
    fmt::print("\n");
  }
}
