// pollab's engine inside another program, on that program's own fabric.
#include <iostream>
#include <string>

#include "pair_fabric.hpp"
#include "pollab/engine/make_endpoint.hpp"

int main() {
  const pollab::EngineConfig config{.polling = "targeted", .fast_path = pollab::FastPath::always};
  embed::PairFabric fabrics[2];
  embed::PairFabric::connect(fabrics[0], fabrics[1]);
  const auto sender = pollab::make_endpoint(fabrics[0], config);
  const auto receiver = pollab::make_endpoint(fabrics[1], config);

  for (const std::string& sent : {std::string("hello"), std::string(100'000, 'x')}) {
    std::string received(sent.size(), ' ');
    const pollab::Request receive =
        receiver->irecv(std::as_writable_bytes(std::span(received)), {.peer = 0, .tag = 7});
    sender->detach(sender->isend(std::as_bytes(std::span(sent)), {.peer = 1, .tag = 7}));
    while (!receiver->test(receive)) sender->progress();
    if (received != sent) return 1;
    std::cout << "rank 1 received " << received.size() << " bytes\n";
  }
}
