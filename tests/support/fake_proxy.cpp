#include "tests/support/fake_proxy.h"

#include <netinet/in.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace dray::test {
namespace {

constexpr int kPollMilliseconds = 10;

struct Party {
    std::shared_ptr<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free};
    std::shared_ptr<X509> certificate{X509_new(), X509_free};
};

void certify(const Party& party, const char* name, const Party& issuer, int extension, const char* value) {
    X509* certificate = party.certificate.get();
    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), extension);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, party.key.get());
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(name), -1, -1, 0);
    X509_set_issuer_name(certificate, X509_get_subject_name(issuer.certificate.get()));
    const std::shared_ptr<X509_EXTENSION> added(X509V3_EXT_conf_nid(nullptr, nullptr, extension, value),
                                                X509_EXTENSION_free);
    X509_add_ext(certificate, added.get(), -1);
    X509_sign(certificate, issuer.key.get(), EVP_sha256());
}

std::shared_ptr<BIO> create(const std::filesystem::path& path) { return {BIO_new_file(path.c_str(), "w"), BIO_free}; }

sockaddr_in loopback(int port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

bool sendAll(int socket, std::string_view bytes) {
    return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

void relay(int one, int other, const std::stop_token& stop) {
    std::array<pollfd, 2> ends{{{one, POLLIN}, {other, POLLIN}}};
    std::array<char, 1 << 16> buffer{};
    while (!stop.stop_requested()) {
        if (poll(ends.data(), ends.size(), kPollMilliseconds) <= 0) continue;
        const int from = ends[0].revents != 0 ? 0 : 1;
        const ssize_t count = read(ends[from].fd, buffer.data(), buffer.size());
        if (count <= 0 || !sendAll(ends[1 - from].fd, {buffer.data(), static_cast<size_t>(count)})) return;
    }
}

}  // namespace

FakeHub::Identity makeIdentity(const std::filesystem::path& folder) {
    const Party authority, server;
    certify(authority, "Dray's test authority", authority, NID_basic_constraints, "critical,CA:TRUE");
    certify(server, "127.0.0.1", authority, NID_subject_alt_name, "IP:127.0.0.1");
    FakeHub::Identity identity{folder / "server.pem", folder / "server.key"};
    PEM_write_bio_X509(create(folder / "authority.pem").get(), authority.certificate.get());
    PEM_write_bio_X509(create(identity.certificate).get(), server.certificate.get());
    PEM_write_bio_PrivateKey(create(identity.key).get(), server.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
    return identity;
}

FakeProxy::FakeProxy() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address = loopback(0);
    auto* general = reinterpret_cast<sockaddr*>(&address);
    socklen_t length = sizeof(address);
    if (bind(listener_, general, length) != 0 || listen(listener_, 16) != 0 ||
        getsockname(listener_, general, &length) != 0) {
        throw std::runtime_error("Cannot listen on loopback.");
    }
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

FakeProxy::~FakeProxy() {
    thread_ = {};
    close(listener_);
}

void FakeProxy::serve(const std::stop_token& stop) {
    std::vector<std::jthread> clients;
    for (pollfd waiting{listener_, POLLIN}; !stop.stop_requested();) {
        if (poll(&waiting, 1, kPollMilliseconds) <= 0) continue;
        clients.emplace_back([this, &stop, client = accept(listener_, nullptr, nullptr)] {
            tunnel(client, stop);
            close(client);
        });
    }
}

void FakeProxy::tunnel(int client, const std::stop_token& stop) {
    constexpr std::string_view kRequest = "CONNECT 127.0.0.1:";
    std::string head;
    for (char c = 0; !head.ends_with("\r\n\r\n") && read(client, &c, 1) == 1;) head += c;
    if (!head.starts_with(kRequest)) return;
    const sockaddr_in address = loopback(std::stoi(head.substr(kRequest.size())));
    const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) {
        ++tunnels_;
        if (sendAll(client, "HTTP/1.1 200 OK\r\n\r\n")) relay(client, server, stop);
    }
    close(server);
}

}  // namespace dray::test
