#include "ui/models/endpoints.h"

#include "app/remote/endpoint.h"
#include "app/settings/remote_name.h"

namespace dray::ui {
namespace {

std::vector<std::string> idsAt(const std::string& address, const std::string& key, const std::stop_token& stop) {
    std::vector<std::string> ids;
    for (const remote::ListedModel& model : remote::listModels(address, key, stop)) ids.push_back(model.id);
    return ids;
}

}  // namespace

void Endpoints::add(const QString& address, const QString& key) {
    adding_ = true;
    problem_.clear();
    emit changed();
    changes_.runUnless(
        stop_.get_token(),
        [typed = address.toStdString(), secret = key.trimmed().toStdString(), stop = stop_.get_token()] {
            const std::string whole = remote::addressFrom(typed);
            const std::vector<std::string> models = idsAt(whole, secret, stop);
            remote::storeKey(whole, secret);
            return std::pair(whole, models);
        },
        [this](const auto& found) {
            note(found.first, found.second);
            settle({});
            emit added();
        },
        std::bind_front(&Endpoints::settle, this));
}

void Endpoints::remove(const QString& address) {
    const std::string gone = address.toStdString();
    preferences_.change([&](app::Settings& settings) { settings.endpoints.erase(gone); });
    changes_.run([gone] { remote::storeKey(gone, ""); }, std::bind_front(&Endpoints::settle, this));
    emit removed(gone);
    emit listed();
}

void Endpoints::refresh() {
    if (refreshing_ > 0) return;
    for (const auto& [known, models] : preferences_.settings().endpoints) {
        ++refreshing_;
        listings_.runUnless(
            stop_.get_token(),
            [address = known, stop = stop_.get_token()] { return idsAt(address, remote::keyFor(address), stop); },
            [this, address = known](const std::vector<std::string>& ids) {
                --refreshing_;
                const auto& endpoints = preferences_.settings().endpoints;
                if (endpoints.contains(address) && (endpoints.at(address) != ids || faults_.contains(address)))
                    note(address, ids);
            },
            [this, address = known](const app::Failure& failure) {
                --refreshing_;
                faults_[address] = failure.message;
                emit listed();
            });
    }
}

void Endpoints::note(const std::string& address, const std::vector<std::string>& models) {
    faults_.erase(address);
    preferences_.change([&](app::Settings& settings) { settings.endpoints[address] = models; });
    emit listed();
}

void Endpoints::settle(const app::Failure& failure) {
    adding_ = false;
    problem_ = QString::fromStdString(failure.message);
    emit changed();
}

QVariantList Endpoints::entries() const {
    QVariantList all;
    for (const auto& [address, models] : preferences_.settings().endpoints) {
        const bool faulty = faults_.contains(address);
        const QString detail = faulty ? QString::fromStdString(faults_.at(address))
                               : models.size() == 1
                                   ? QString::fromStdString(app::RemoteName{address, models[0]}.title())
                                   : tr("%1 models").arg(models.size());
        all.append(QVariant::fromValue(EndpointEntry{QString::fromStdString(address), detail, faulty}));
    }
    return all;
}

}  // namespace dray::ui
