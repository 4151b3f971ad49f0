#include "ui/models/server_form.h"

#include "app/server/server.h"
#include "app/settings/remote_name.h"

namespace dray::ui {

ServerForm::ServerForm(Preferences& preferences, app::ModelSlot& slot, app::ChatService& chat)
    : preferences_(preferences), slot_(slot), chat_(chat) {
    connect(&slot, &app::ModelSlot::stateChanged, this, &ServerForm::noteModel);
    noteModel();
    restart();
}

ServerForm::~ServerForm() {
    disconnect();
    server_.reset();
}

void ServerForm::noteModel() {
    const std::scoped_lock lock(mutex_);
    model_ = app::RemoteName::of(slot_.name()) ? "" : slot_.name();
}

void ServerForm::setOn(bool on) {
    preferences_.change([&](app::Settings& settings) { settings.serves = on; });
    if (on != (server_ != nullptr) || !problem_.isEmpty()) restart();
}

void ServerForm::enterPort(const QString& text) {
    const int number = text.toInt();
    if (number == port() && problem_.isEmpty()) return;
    if (number < 1 || number > UINT16_MAX) {
        problem_ = tr("A port is a number from 1 to 65535.");
        emit changed();
        return;
    }
    preferences_.change([&](app::Settings& settings) { settings.serverPort = number; });
    restart();
}

QString ServerForm::url() const { return server_ ? QString::fromStdString(server_->url()) : QString(); }

void ServerForm::restart() {
    server_.reset();
    problem_.clear();
    const auto usual = [this] {
        const std::scoped_lock lock(mutex_);
        return model_.empty() ? std::nullopt : std::optional(server::ServedModel{model_});
    };
    const auto onBusy = [this](bool busy) {
        chat_.setServing(busy);
        if (std::exchange(busy_, busy) != busy) emit changed();
    };
    try {
        if (on())
            server_ = std::make_unique<server::Server>(server::ServerSettings{.port = port()}, server::Offering{usual},
                                                       slot_, onBusy);
    } catch (const Error& error) {
        problem_ = error.what();
    }
    emit changed();
}

}  // namespace dray::ui
