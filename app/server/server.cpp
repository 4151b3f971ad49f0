#include "app/server/server.h"

#include <nlohmann/json.hpp>

#include "app/server/limits.h"
#include "app/server/reply_writer.h"

namespace dray::server {
namespace {

using namespace std::chrono_literals;

constexpr auto kGlance = 50ms;  // between looks at whether the client is still there
constexpr auto kLongestSilence = 2s;

// Clients differ in whether their base address ends with it.
std::string_view withoutVersion(std::string_view path) { return path.starts_with("/v1/") ? path.substr(3) : path; }

// A client's place in the queue. Its job stops when it goes.
class Attendance {
public:
    Attendance(std::atomic<int>& count, std::function<bool()> isAbandoned)
        : count_(count), isAbandoned_(std::move(isAbandoned)) {
        if (++count_ <= kMostRequests) return;
        --count_;
        throw Refusal(429, fmt::format("{} requests are waiting already. Try again shortly.", kMostRequests), "",
                      "queue_full");
    }
    ~Attendance() {
        if (job) job->stop.request_stop();
        --count_;
    }
    Attendance(const Attendance&) = delete;
    Attendance& operator=(const Attendance&) = delete;

    // Empty after a silence.
    News await() {
        for (auto waited = 0ms; waited < kLongestSilence; waited += kGlance) {
            if (isAbandoned_()) throw Refusal(503, "The server is closing.");
            if (News news = job->await(kGlance); news.any()) return news;
        }
        return {};
    }

    std::shared_ptr<Job> job;

private:
    std::atomic<int>& count_;
    std::function<bool()> isAbandoned_;
};

HttpResponse respondWhole(Attendance& attendance, ReplyWriter writer) {
    for (;;) {
        const News news = attendance.await();
        if (news.refusal) throw Refusal(*news.refusal);
        writer.collect(news);
        if (news.result) return {.body = textOf(writer.whole(*news.result))};
    }
}

// The headers wait for the first news, so that a refusal can have its status, but no longer than a keep-alive may.
HttpResponse respondInEvents(const std::shared_ptr<Attendance>& attendance, ReplyWriter writer) {
    const News first = attendance->await();
    if (first.refusal) throw Refusal(*first.refusal);
    const auto textFor = [](ReplyWriter& own, const News& news) {
        const std::string text = own.events(news);
        return text.empty() ? ": keep-alive\n\n" : text;
    };
    HttpResponse response{.body = textFor(writer, first)};
    response.events = [=, ended = first.ends()]() mutable -> std::string {
        if (ended) return {};
        const News news = attendance->await();
        ended = news.ends();
        return textFor(writer, news);
    };
    return response;
}

}  // namespace

Server::Server(ServerSettings settings, Offering offering, app::ModelSlot& slot, std::function<void(bool)> onBusy)
    : settings_(std::move(settings)),
      offering_(std::move(offering)),
      queue_(slot, std::move(onBusy)),
      http_(settings_.host, settings_.port) {
    const Access& access = settings_.access;
    if (!http_.isOnLoopback() && access.key.empty()) {
        fail(Fault::BadRequest, "Other machines can reach {}, so it needs a key: give --api-key, or set DRAY_API_KEY.",
             settings_.host);
    }
    const auto admit = [this, &access](const HttpRequest& request) {
        access.checkSource(request, http_.isOnLoopback(), http_.port());
        if (request.method != "OPTIONS" && withoutVersion(request.path) != "/health") access.checkKey(request);
    };
    http_.start({admit, std::bind_front(&Server::answer, this), std::bind_front(&Access::addPermissions, &access)});
}

std::string Server::url() const {
    const bool bracketed = settings_.host.find(':') != std::string::npos;
    return fmt::format("http://{}{}{}:{}/v1", bracketed ? "[" : "", settings_.host, bracketed ? "]" : "", http_.port());
}

HttpResponse Server::answer(HttpRequest& request) {
    constexpr std::string_view kModel = "/models/";
    const std::string_view route = withoutVersion(request.path);
    const bool chat = route == "/chat/completions";
    const bool completes = chat || route == "/completions";
    if (!completes && route != "/health" && route != "/models" && !route.starts_with(kModel)) {
        throw Refusal(404, "Dray serves /v1/models, /v1/chat/completions, /v1/completions and /health.", "",
                      "unknown_url");
    }
    if (request.method == "OPTIONS") return {.status = 204};
    const std::string method = completes ? "POST" : "GET";
    if (request.method != method) throw Refusal(405, fmt::format("This address takes {}.", method));
    if (completes) return complete(request, chat);
    if (route == "/health") return {.body = R"({"status":"ok"})"};
    return describeModels(route.substr(std::min(route.size(), kModel.size())));
}

HttpResponse Server::describeModels(std::string_view id) const {
    std::vector<ServedModel> models = offering_.others();
    if (const auto usual = offering_.usual()) {
        std::erase_if(models,
                      [&](const ServedModel& other) { return other.id == usual->id || other.name == usual->name; });
        models.insert(models.begin(), *usual);
    }
    Json list = Json::array();
    for (const ServedModel& model : models) {
        list.push_back({{"id", model.id}, {"object", "model"}, {"created", 0}, {"owned_by", "dray"}});
        if (model.id == id) return {.body = textOf(list.back())};
    }
    if (!id.empty()) throw Refusal(404, "There is no such model. /v1/models lists them.", "model", "model_not_found");
    return {.body = textOf({{"object", "list"}, {"data", std::move(list)}})};
}

// A name is only ever looked up among those on offer, so a request opens no path and downloads nothing.
ServedModel Server::modelFor(const std::string& id) const {
    const std::optional<ServedModel> usual = offering_.usual();
    if (usual && (id.empty() || id == usual->id)) return *usual;
    for (const ServedModel& model : offering_.others()) {
        if (model.id == id) return model;
    }
    if (usual) return *usual;
    throw Refusal(404, "There is no such model. Name one of those that /v1/models lists.", "model", "model_not_found");
}

HttpResponse Server::complete(HttpRequest& request, bool chat) {
    const auto attendance = std::make_shared<Attendance>(requests_, request.isAbandoned);
    ApiRequest asked = (chat ? readChatRequest : readCompletionRequest)(parseBody(std::exchange(request.body, {})),
                                                                        settings_.defaults);
    const ServedModel model = modelFor(asked.model);
    attendance->job = std::make_shared<Job>(std::move(asked), model.name);
    queue_.submit(attendance->job);
    const ReplyWriter writer(attendance->job->request, model.id);
    return attendance->job->request.streams ? respondInEvents(attendance, writer) : respondWhole(*attendance, writer);
}

}  // namespace dray::server
