#include "app/server/access.h"

#include <arpa/inet.h>

#include <QCryptographicHash>
#include <QRegularExpression>
#include <QSysInfo>
#include <algorithm>

namespace dray::server {
namespace {

// Empty unless it is a name or an address, with or without a port.
QString hostIn(const QString& authority) {
    static const QRegularExpression kAuthority(R"(\A([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?\z)");
    return kAuthority.match(authority.toLower()).captured(1);
}

bool isAddress(const QString& host) {
    in_addr address{};
    return host.startsWith('[') || inet_pton(AF_INET, qPrintable(host), &address) == 1;
}

bool namesLoopback(const QString& host) {
    return host == "localhost" || host == "[::1]" || (host.startsWith("127.") && isAddress(host));
}

bool isListed(const std::vector<std::string>& list, const QString& text) {
    return std::ranges::any_of(list, [&](const std::string& each) {
        return text.compare(QString::fromStdString(each), Qt::CaseInsensitive) == 0;
    });
}

}  // namespace

void Access::checkSource(const HttpRequest& request, bool onLoopback, int port) const {
    const QString host =
        hostIn(request.header("host") != nullptr ? QString::fromStdString(*request.header("host")) : "");
    const QString machine = QSysInfo::machineHostName().toLower();
    const bool isOurs = namesLoopback(host) || isListed(hosts, host) ||
                        (!onLoopback && (isAddress(host) || host == machine || host == machine + ".local"));
    if (!isOurs)
        throw Refusal(403, "The Host header is not a name of this server. `dray serve --allow-host NAME` adds one.");
    if (request.header("origin") == nullptr) return;
    const QString origin = QString::fromStdString(*request.header("origin"));
    const QString scheme = "http://";
    const bool isOwn = origin.startsWith(scheme) && origin.endsWith(':' + QString::number(port)) &&
                       namesLoopback(hostIn(origin.mid(scheme.size())));
    if (!isOwn && !isListed(origins, origin)) {
        throw Refusal(403, "Pages of this Origin may not use the server. `dray serve --allow-origin ORIGIN` lets one.");
    }
}

// Hashes are compared, so that the time taken says nothing of the key.
void Access::checkKey(const HttpRequest& request) const {
    if (key.empty()) return;
    const QByteArray scheme = "bearer ";
    const std::string* header = request.header("authorization");
    const QByteArray given = header != nullptr ? QByteArray::fromStdString(*header) : "";
    const auto hashOf = [](const QByteArray& text) {
        return QCryptographicHash::hash(text, QCryptographicHash::Sha256);
    };
    if (given.left(scheme.size()).toLower() == scheme &&
        hashOf(given.mid(scheme.size())) == hashOf(QByteArray::fromStdString(key))) {
        return;
    }
    throw Refusal(401, "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`.", "",
                  "invalid_api_key");
}

void Access::addPermissions(const HttpRequest& request, HttpResponse& response) const {
    const std::string* origin = request.header("origin");
    if (origin == nullptr || !isListed(origins, QString::fromStdString(*origin))) return;
    response.headers["Access-Control-Allow-Origin"] = *origin;
    response.headers["Access-Control-Allow-Headers"] = "*, Authorization";
    response.headers["Vary"] = "Origin";
}

}  // namespace dray::server
