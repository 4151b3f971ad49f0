// Serves folders as the Hub would, on loopback: prints its URL, and goes on until standard input ends. For each line
// that it reads, it prints how many bytes of weights it has sent.

#include <iostream>

#include "tests/support/fake_hub.h"

int main(int count, char** words) try {
    dray::test::FakeHub hub;
    dray::test::FakeHub::Behaviour behaviour;
    for (const std::string& word : std::vector<std::string>(words + 1, words + count)) {
        const size_t equals = word.find('=');
        if (equals == std::string::npos) {
            std::cerr << "Usage: hub_stand_in [--speed=BYTES] [--token=TOKEN] OWNER/REPO=FOLDER...\n";
            return 2;
        }
        const std::string name = word.substr(0, equals);
        const std::string value = word.substr(equals + 1);
        if (name == "--speed") {
            behaviour.bytesPerSecond = std::stoull(value);
        } else if (name == "--token") {
            behaviour.acceptedToken = value;
        } else {
            hub.publishFolder(name, value);
        }
    }
    hub.behave(behaviour);
    std::cout << hub.url() << '\n';  // reading flushes it
    for (std::string line; std::getline(std::cin, line);) std::cout << hub.weightBytesSent() << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
