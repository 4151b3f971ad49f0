#include "app/remote/endpoint.h"

#include <QRegularExpression>
#include <QUrl>
#include <nlohmann/json.hpp>

#include "app/keychain/keychain.h"
#include "app/remote/call.h"
#include "inference/core/units.h"

namespace dray::remote {
namespace {

std::string entryOf(const std::string& address) { return "endpoint " + address; }

// Where vLLM and SGLang have it, and where llama-server does.
int contextOf(const nlohmann::json& model) {
    for (const char* place : {"/max_model_len", "/meta/n_ctx", "/meta/n_ctx_train"}) {
        const nlohmann::json::json_pointer pointer(place);
        if (model.contains(pointer) && model[pointer].is_number() && model[pointer] > 0) {
            return static_cast<int>(std::min(model[pointer].get<double>(), 1e9));
        }
    }
    return 0;
}

}  // namespace

std::string addressFrom(const std::string& typed) {
    static const QRegularExpression kRoute("(/chat/completions|/models)?/*$");
    const QString text = QString::fromStdString(typed).trimmed();
    QUrl url(text.contains("://") ? text : "http://" + text, QUrl::StrictMode);
    if (!url.userInfo().isEmpty())
        fail(Fault::BadRequest, "Leave the password out of the address, and give it as the key.");
    if (!url.isValid() || url.host().isEmpty() || (url.scheme() != "http" && url.scheme() != "https") ||
        url.hasQuery() || url.hasFragment()) {
        fail(Fault::BadRequest, "That is not an engine's address, such as http://cluster:8000/v1.");
    }
    const QString path = url.path().remove(kRoute);
    url.setPath(path.isEmpty() ? "/v1" : path);
    return url.toEncoded().toStdString();
}

std::vector<ListedModel> listModels(const std::string& address, const std::string& key, const std::stop_token& stop) {
    constexpr size_t kMostModels = 1000;
    if (std::ranges::any_of(key, [](char c) { return c < ' ' || c > '~'; })) {
        fail(Fault::BadRequest, "The key has a character that no key has. Enter it again.");
    }
    std::string text;
    const auto keep = [&](std::string_view bytes) { return (text += bytes).size() < 16 * kMiB; };
    perform({address, key, "/models", std::nullopt, keep}, stop);
    const auto list = parseJson<nlohmann::json>(text, "What " + address + " lists");
    std::vector<ListedModel> models;
    for (const nlohmann::json& model : list.contains("data") ? list["data"] : nlohmann::json()) {
        if (model.contains("id") && model["id"].is_string() && models.size() < kMostModels)
            models.push_back({model["id"], contextOf(model)});
    }
    if (models.empty()) fail(Fault::Io, "{} lists no models.", address);
    return models;
}

std::string keyFor(const std::string& address) {
    const app::Secret secret = app::readSecret(entryOf(address));
    if (!secret.problem.empty()) throw Error(Fault::Io, secret.problem);
    return secret.text;
}

void storeKey(const std::string& address, const std::string& key) {
    key.empty() ? app::removeSecret(entryOf(address)) : app::writeSecret(entryOf(address), key);
}

}  // namespace dray::remote
