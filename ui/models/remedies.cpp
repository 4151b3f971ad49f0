#include "ui/models/remedies.h"

namespace dray::ui {

Remedies::Remedies(const app::ConversationStore& store, app::ChatService& chat, app::ModelSlot& slot,
                   CurrentModel& model, ContextMeter& meter)
    : store_(store), chat_(chat), slot_(slot), model_(model), meter_(meter) {
    connect(&model, &CurrentModel::changed, this, [this] {
        if (model_.loading() && awaitingModel_) std::exchange(awaitingModel_, {})();
    });
    connect(&chat, &app::ChatService::turnsChanged, this, [this] {
        if (chat_.busy(conversation_)) awaitingModel_ = {};
    });
}

void Remedies::show(const app::Id& conversation) {
    conversation_ = conversation;
    awaitingModel_ = {};
}

void Remedies::withModel(const std::function<void()>& action) {
    awaitingModel_ = {};
    if (!slot_.name().empty()) return action();
    awaitingModel_ = action;
    emit modelNeeded();
}

QList<Offer> Remedies::offersFor(const app::Message& reply) {
    const bool failed = reply.status == app::Status::Failed;
    const app::Remedy remedy = reply.failure.remedy;
    if (failed && remedy != app::Remedy::MakeRoom) {
        QList<Offer> offers;
        if (remedy == app::Remedy::Retry && chat_.canContinue(conversation_, reply.id)) {
            offers << Offer{tr("Continue the reply"),
                            [this, id = reply.id] { withModel([this, id] { chat_.retry(conversation_, id); }); }};
        }
        return offers << Offer{Wording::remedy(remedy), [this, id = reply.id, remedy] { mend(id, remedy); }};
    }
    const bool cutShort = reply.status == app::Status::ContextFull && chat_.canContinue(conversation_, reply.id);
    return failed || cutShort ? waysToMakeRoom(reply) : QList<Offer>();
}

QList<Offer> Remedies::waysToMakeRoom(const app::Message& reply) {
    const bool begun = !reply.parts.empty();
    const int prompt = reply.statistics.promptTokens;
    const int tokens = prompt > 0 ? prompt + static_cast<int>(reply.tokens.size()) : meter_.context();
    const auto retry = [this, id = reply.id] { withModel([this, id] { chat_.retry(conversation_, id); }); };
    // The context has grown since, or is that of another model.
    if (meter_.holds(tokens) || slot_.name().empty()) return {{begun ? tr("Continue") : tr("Try again"), retry}};

    QList<Offer> offers;
    if (const std::optional<int> size = meter_.sizeToHold(tokens)) {
        const QString label = begun ? tr("Continue with a context of %1") : tr("Use a context of %1");
        offers << Offer{label.arg(Wording::tokens(*size)), [this, size = *size, retry] {
                            meter_.enlarge(size);
                            retry();
                        }};
    }
    const app::Conversation& tree = *store_.find(conversation_);
    const app::Message* question = tree.find(reply.parent);
    if (question != nullptr && !question->parent.empty() && reply.firstSeen != question->id) {
        offers << Offer{begun ? tr("Continue without the oldest turns") : tr("Leave out the oldest turns"),
                        [this, id = reply.id] { chat_.dropOldTurns(conversation_, id); }};
    }
    return offers << Offer{tr("Start a new chat"), [this] { emit newChatNeeded(); }};
}

void Remedies::remedyReply(const QString& reply, int offer) {
    const app::Conversation* tree = store_.find(conversation_);
    const app::Message* found = tree == nullptr ? nullptr : tree->find(reply.toStdString());
    if (found != nullptr) accept(offersFor(*found).value(offer));
}

void Remedies::mend(const app::Id& reply, app::Remedy remedy) {
    const auto retry = [this, reply] { chat_.retry(conversation_, reply); };
    switch (remedy) {
        case app::Remedy::Retry: return withModel([this, reply] { chat_.regenerate(conversation_, reply); });
        case app::Remedy::UseCpu: return withModel([this, reply] { chat_.continueOnCpu(conversation_, reply); });
        case app::Remedy::LessDetail:
            return withModel([this, reply] { chat_.retryWithLessDetail(conversation_, reply); });
        case app::Remedy::LoadAnyway: model_.retry(); return withModel(retry);
        default: awaitingModel_ = retry; return apply(remedy);
    }
}

void Remedies::remedyModel() { apply(model_.remedyNeeded()); }

void Remedies::apply(app::Remedy remedy) {
    switch (remedy) {
        case app::Remedy::Retry:
        case app::Remedy::LoadAnyway: model_.retry(); break;
        case app::Remedy::UseCpu:
            slot_.setAvoidsGpus(true);
            model_.retry();
            break;
        case app::Remedy::MakeRoom:
        case app::Remedy::MoreContext:
        case app::Remedy::ChangeSettings: emit settingsNeeded(); break;
        case app::Remedy::LessDetail:
        case app::Remedy::ChooseModel: emit modelNeeded(); break;
        case app::Remedy::Download: model_.downloadOriginal(); break;
    }
}

}  // namespace dray::ui
