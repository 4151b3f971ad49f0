#include "inference/text/sampler.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "inference/core/json.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace sampler_test {

using namespace dray;
using namespace dray::test;

namespace {

using Tokens = std::vector<Token>;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Tokens draw(const SamplingSettings& settings, const std::vector<float>& logits, int count, const Tokens& prompt = {}) {
    Sampler sampler(settings, prompt);
    Tokens tokens(count);
    for (Token& token : tokens) token = sampler.sample(logits);
    return tokens;
}

}  // namespace

class SamplerTest : public QObject {
    Q_OBJECT

private slots:
    void matchesTransformers() {
        const Json data = readJsonFile(dataPath("sampling.json"));
        const auto logits = data["logits"].get<std::vector<float>>();
        for (const Json& entry : data["cases"]) {
            const auto values = entry["settings"].get<std::vector<float>>();
            Sampler sampler({values[0], int(values[1]), values[2], values[3], values[4]}, data["prompt"].get<Tokens>());
            const auto wanted = entry["probabilities"].get<std::map<Token, double>>();
            const auto candidates = sampler.candidates(logits);
            QCOMPARE(candidates.size(), wanted.size());
            double total = 0;
            for (const auto& candidate : candidates) total += candidate.weight;
            for (const auto& candidate : candidates) {
                QVERIFY(wanted.contains(candidate.token));
                QVERIFY(std::abs(candidate.weight / total / wanted.at(candidate.token) - 1) < 1e-5);
            }
        }
    }

    void topKEqualsAFullSort() {
        QVERIFY(holds([] {
            const auto levels =
                *rc::gen::nonEmpty(rc::gen::scale(5, rc::gen::container<std::vector<int>>(rc::gen::inRange(-20, 20))));
            const std::vector<float> logits(levels.begin(), levels.end());
            Tokens wanted(logits.size());
            std::iota(wanted.begin(), wanted.end(), 0);
            std::ranges::sort(wanted, {}, [&](Token token) { return std::pair(-logits[token], token); });
            RC_ASSERT(draw({.temperature = 0}, logits, 1)[0] == wanted[0]);

            const int count = *rc::gen::inRange(1, 60);
            wanted.resize(std::min<size_t>(count, wanted.size()));
            Sampler sampler({.temperature = 1, .topK = count, .topP = 1}, {});
            Tokens kept;
            for (const auto& candidate : sampler.candidates(logits)) kept.push_back(candidate.token);
            RC_ASSERT(kept == wanted);
        }));
    }

    // A top-k of all the tokens cuts nothing off, and weighs each in double precision.
    void weighingByBlocksChangesNothing() {
        std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same case every time
        for (const float deviation : {0.5F, 3.0F, 40.0F}) {
            std::vector<float> logits(1003);
            for (float& logit : logits) logit = std::normal_distribution<float>(5, deviation)(random);
            for (const auto& [topP, minP] : {std::pair(0.5F, 0.0F), {0.999F, 0.0F}, {0.9F, 0.01F}}) {
                QCOMPARE(draw({.topK = 0, .topP = topP, .minP = minP, .seed = 3}, logits, 100),
                         draw({.topK = 1003, .topP = topP, .minP = minP, .seed = 3}, logits, 100));
            }
            QCOMPARE(draw({.topK = 0, .topP = 1, .seed = 3}, logits, 100),
                     draw({.topK = 0, .topP = 1, .minP = 1e-30F, .seed = 3}, logits, 100));
        }
    }

    void drawsInProportion() {
        const std::vector<float> logits{std::log(0.1F), std::log(0.6F), std::log(0.3F)};
        const Tokens tokens = draw({.temperature = 1, .topP = 1, .seed = 7}, logits, 10'000);
        // Four standard deviations.
        QVERIFY(std::abs(std::ranges::count(tokens, 0) - 1000) < 120);
        QVERIFY(std::abs(std::ranges::count(tokens, 1) - 6000) < 196);
    }

    void seedFixesTheDraws() {
        const std::vector<float> even(256);
        const auto seeded = [&](std::optional<uint64_t> seed, int count) {
            return draw({.topK = 0, .topP = 1, .seed = seed}, even, count);
        };
        // The C++ standard gives the generator's 10,000th number for this seed. Its top byte picks the token.
        QCOMPARE(seeded(5489, 10'000).back(), Token(9981545732273789042U >> 56));
        QVERIFY(seeded(1, 16) != seeded(2, 16));
        QVERIFY(seeded(std::nullopt, 16) != seeded(std::nullopt, 16));
    }

    void penaltiesCountWithinTheWindow() {
        const std::vector<float> logits{3, 2.2F, 1.5F};
        QCOMPARE(draw({.temperature = 0, .frequencyPenalty = 1}, logits, 5, {0, 0}), (Tokens{0, 1, 0, 2, 1}));
        QCOMPARE(draw({.temperature = 0, .presencePenalty = 2}, logits, 5, {0}), (Tokens{0, 1, 2, 0, 0}));
        QCOMPARE(draw({.temperature = 0, .repeatPenalty = 3, .penaltyWindow = 1}, logits, 4, {1, 0}),
                 (Tokens{1, 0, 1, 0}));
        QCOMPARE(draw({.temperature = 0, .repeatPenalty = 3, .penaltyWindow = -1}, logits, 2, {1, 0}), (Tokens{2, 0}));
        QCOMPARE(draw({.temperature = 0, .repeatPenalty = 3, .penaltyWindow = 0}, logits, 2, {0}), (Tokens{0, 0}));
    }

    void survivesExtremeValues() {
        const std::vector<float> logits{-3e38F, 3e38F, 0};
        for (const int topK : {0, std::numeric_limits<int>::max()}) {
            QCOMPARE(draw({.temperature = 1e-44F, .topK = topK, .repeatPenalty = 0.01F}, logits, 2), (Tokens{1, 1}));
        }
    }

    void refusesBadValuesByName() {
        const std::vector<std::pair<SamplingSettings, std::string>> cases{
            {{.temperature = -1}, "temperature is -1"},
            {{.temperature = NAN}, "temperature"},
            {{.temperature = kInfinity}, "temperature"},
            {{.topK = -2}, "top-k"},
            {{.topP = 1.5F}, "top-p"},
            {{.minP = -0.1F}, "min-p"},
            {{.repeatPenalty = 0}, "repeat penalty"},
            {{.presencePenalty = NAN}, "presence penalty"},
            {{.frequencyPenalty = 1e9F}, "frequency"},
            {{.penaltyWindow = -2}, "window"}};
        for (const auto& entry : cases) DRAY_VERIFY_ERROR(Sampler(entry.first, {}), entry.second);
    }

    void refusesLogitsThatAreNotFinite() {
        for (const float bad : {NAN, kInfinity, -kInfinity}) {
            for (const Token place : {0, 500, 1002}) {
                std::vector<float> logits(1003);
                logits[place] = bad;
                DRAY_VERIFY_ERROR(draw({.temperature = 0}, logits, 1), "not finite");
                DRAY_VERIFY_ERROR(draw({.repeatPenalty = 2}, logits, 1, {place}), "not finite");
            }
        }
    }

    void unsetValuesComeFromTheFallback() {
        const SamplingSettings merged = SamplingSettings{.temperature = 0}.over({.temperature = 1, .topK = 5});
        QCOMPARE(merged.temperature, 0.0F);
        QCOMPARE(merged.topK, 5);
        QVERIFY(!merged.topP);
    }
};

QTEST_GUILESS_MAIN(SamplerTest)

}  // namespace sampler_test

#include "sampler_test.moc"
