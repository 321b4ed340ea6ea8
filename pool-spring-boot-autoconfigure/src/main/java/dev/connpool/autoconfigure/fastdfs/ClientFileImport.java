package dev.connpool.autoconfigure.fastdfs;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.boot.context.config.ConfigData;
import org.springframework.boot.context.config.ConfigDataLoader;
import org.springframework.boot.context.config.ConfigDataLoaderContext;
import org.springframework.boot.context.config.ConfigDataLocation;
import org.springframework.boot.context.config.ConfigDataLocationResolver;
import org.springframework.boot.context.config.ConfigDataLocationResolverContext;
import org.springframework.boot.context.config.ConfigDataResourceNotFoundException;
import org.springframework.boot.context.config.StandardConfigDataResource;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.ResourceUtils;

/**
 * Lets {@code spring.config.import} name the settings file of another FastDFS client. A file of an unusual name takes the
 * prefix {@code fastdfs:}. A loader for the extension would also claim every {@code application.conf}.
 */
final class ClientFileImport implements ConfigDataLocationResolver<ClientFile> {

    private static final String PREFIX = "fastdfs:";
    private static final Pattern USUAL_NAME = Pattern.compile(
            "(?i)([^;]*[/\\\\:])?((fdfs|fastdfs)[\\w.-]*\\.conf|client\\.conf|(fdfs|fastdfs)[_-]client[\\w.-]*\\.properties)");

    private final ResourceLoader resources;

    ClientFileImport(ResourceLoader resources) {
        this.resources = resources;
    }

    @Override
    public boolean isResolvable(ConfigDataLocationResolverContext context, ConfigDataLocation location) {
        return location.hasPrefix(PREFIX)
                || USUAL_NAME.matcher(location.getValue()).matches();
    }

    @Override
    public List<ClientFile> resolve(ConfigDataLocationResolverContext context, ConfigDataLocation location) {
        return List.of(new ClientFile(find(location.getNonPrefixedValue(PREFIX), context), context.getBinder()));
    }

    /** As for Boot's own files, a relative path starts at the file that imports it. */
    private Resource find(String path, ConfigDataLocationResolverContext context) {
        if (ResourceUtils.isUrl(path)) {
            return resources.getResource(path);
        }
        if (!new File(path).isAbsolute() && context.getParent() instanceof StandardConfigDataResource parent) {
            try {
                return parent.getResource().createRelative(path);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return new FileSystemResource(path);
    }

    static final class Loader implements ConfigDataLoader<ClientFile> {

        @Override
        public ConfigData load(ConfigDataLoaderContext context, ClientFile file) throws IOException {
            ConfigDataResourceNotFoundException.throwIfDoesNotExist(file, file.resource());
            return new ConfigData(file.load());
        }
    }
}
