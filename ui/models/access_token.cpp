#include "ui/models/access_token.h"

namespace dray::ui {

void AccessToken::check() {
    worker_.run(
        [this] {
            worker_.deliver([this, source = app::tokenSource()] {
                source_ = source;
                emit changed();
            });
        },
        std::bind_front(&AccessToken::showProblem, this));
}

void AccessToken::store(const QString& token) {
    showProblem({});
    worker_.run(
        [this, secret = token.trimmed().toStdString()] {
            app::storeToken(secret);
            if (!secret.empty()) worker_.deliver([this] { emit saved(); });
        },
        std::bind_front(&AccessToken::showProblem, this));
    check();
}

QString AccessToken::status() const {
    if (!source_) return {};
    switch (*source_) {
        case app::TokenSource::Variable: return tr("The token in HF_TOKEN is in use. It comes before one saved here.");
        case app::TokenSource::Keychain: return tr("A token is saved in the keychain.");
        case app::TokenSource::HubLogin: return tr("The token of “hf auth login” is in use.");
        default: return tr("No token is set. Make one with read access at huggingface.co/settings/tokens.");
    }
}

void AccessToken::showProblem(const app::Failure& failure) {
    problem_ = QString::fromStdString(failure.message);
    emit changed();
}

}  // namespace dray::ui
