#include "app/library/remote_files.h"

#include "app/library/hub_access.h"
#include "inference/core/units.h"
#include "inference/platform/file.h"

namespace dray::app {
namespace {

constexpr uint64_t kMostBytes = 128 * kMiB;  // for one model

// A planner outlives the reading, and must not keep the headers' bytes and the connections.
std::shared_ptr<const File> open(const hub::RepositoryFile& file, std::weak_ptr<ReadAhead> bytes) {
    const auto read = [bytes = std::move(bytes)](uint64_t offset, std::span<std::byte> target) {
        const std::shared_ptr<ReadAhead> source = bytes.lock();
        if (!source) fail(Fault::Io, "The model is not on this machine. Download it first.");
        source->read(offset, target);
    };
    return std::make_shared<const File>(file.path, file.size, read);
}

}  // namespace

RemoteFiles::RemoteFiles(const RepositoryFiles& files, const hub::Environment& environment, const std::stop_token& stop)
    : files_(files),
      cache_(environment.cache, files.name.repository),
      reader_(environment, files.name, files.listing.commit, stop) {}

std::string RemoteFiles::fetch(const hub::RepositoryFile& file, uint64_t offset, uint64_t length) {
    if (bytesRead_.fetch_add(length) + length > kMostBytes) {
        fail(Fault::Io, "The model's headers are over {}, which is too much to read ahead. Download it to learn more.",
             describeBytes(kMostBytes));
    }
    if (cache_.hasBlob(file)) {
        std::string bytes(length, '\0');
        File(cache_.blobPath(file)).read(offset, std::as_writable_bytes(std::span(bytes)));
        return bytes;
    }
    try {
        return reader_.read(file, offset, length);
    } catch (const hub::Error& error) {
        throw errorFrom(error);
    }
}

std::shared_ptr<ReadAhead> RemoteFiles::readAhead(const hub::RepositoryFile& file,
                                                  std::shared_ptr<const std::string> familiar) {
    const std::scoped_lock lock(mutex_);
    return opened_.emplace_back(
        std::make_shared<ReadAhead>(file.size, std::bind_front(&RemoteFiles::fetch, this, file), std::move(familiar)));
}

ContainerFile RemoteFiles::readSafetensors(const hub::RepositoryFile& file) {
    return dray::readSafetensors(open(file, readAhead(file, {})));
}

ContainerFile RemoteFiles::readGguf(const hub::RepositoryFile& file) {
    SharedVocabulary& shared = files_.vocabulary;
    std::unique_lock lock(shared.mutex);
    std::shared_ptr<ReadAhead> bytes = readAhead(file, shared.bytes);
    lock.unlock();
    ContainerFile header;
    try {
        header = dray::readGguf(open(file, bytes));
    } catch (const Error& error) {
        // A file is called damaged only on its own bytes.
        if (error.fault() != Fault::BadFile || !bytes->borrowed()) throw;
        bytes = readAhead(file, {});
        header = dray::readGguf(open(file, bytes));
    }
    if (header.vocabulary.bytes > 0 && !bytes->borrowed()) {
        lock.lock();
        shared.bytes = std::make_shared<std::string>(bytes->start(), header.vocabulary.offset, header.vocabulary.bytes);
    }
    return header;
}

}  // namespace dray::app
