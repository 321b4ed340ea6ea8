package dev.connpool.fastdfs;

import static dev.connpool.fastdfs.Support.random;
import static dev.connpool.fastdfs.Support.stream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ApiTest extends WithEmbedded {
    private static final FileId ID = FileId.parse("group1/M00/00/00/fwAAAWVd7l2AcQd1AAAABTYQpoY123.jpg");

    @TempDir
    Path folder;

    @Test
    void aNullArgumentIsRefusedByName() {
        start(1);
        Map<Class<?>, Object> values = new HashMap<>(Map.of(
                FileId.class,
                ID,
                String.class,
                "a",
                byte[].class,
                new byte[0],
                long.class,
                0L,
                Path.class,
                folder,
                InputStream.class,
                InputStream.nullInputStream(),
                OutputStream.class,
                OutputStream.nullOutputStream(),
                Map.class,
                Map.of(),
                Instant.class,
                Instant.EPOCH));
        values.put(Content.class, Content.of(new byte[0]));
        values.put(UploadOptions.class, UploadOptions.defaults());
        values.put(DownloadOptions.class, DownloadOptions.defaults());
        values.put(FastDfsClient.class, client());
        values.put(FastDfsClientBuilder.class, builder());

        int checked = 0;
        for (Class<?> type : List.of(
                FastDfsClient.class,
                FastDfsClientBuilder.class,
                Content.class,
                FileId.class,
                UploadOptions.class,
                DownloadOptions.class)) {
            for (Method method : type.getDeclaredMethods()) {
                for (Parameter parameter : method.getParameters()) {
                    boolean takesNull = parameter.getAnnotatedType().isAnnotationPresent(Nullable.class);
                    if (Modifier.isPublic(method.getModifiers())
                            && !parameter.getType().isPrimitive()
                            && !takesNull) {
                        assertRefusesNull(method, parameter, values);
                        checked++;
                    }
                }
            }
        }
        assertThat(checked).isGreaterThan(70);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client().setMetadata(ID, Collections.singletonMap("k", null)))
                .withMessageContaining("metadata 'k'");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder().addressMap(Collections.singletonMap("host", null)))
                .withMessageContaining("address-map");
    }

    @Test
    void aFakeNeedsOnlyTheFullestFormOfACallAndCanReadItsArguments() throws IOException {
        List<Object> seen = new ArrayList<>();
        InvocationHandler upload = (proxy, method, arguments) -> {
            if (method.isDefault()) {
                return InvocationHandler.invokeDefault(proxy, method, arguments);
            }
            seen.add(bytesOf((Content) arguments[0]));
            seen.add(((UploadOptions) arguments[1]).extension().orElse("none"));
            return ID;
        };
        FastDfsClient fake = (FastDfsClient)
                Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {FastDfsClient.class}, upload);

        fake.upload(random(1), ".jpg");
        fake.upload(stream(random(2)), 2, "png");
        fake.upload(Files.write(folder.resolve("a"), random(3)));
        fake.upload(Content.of(stream(random(4))), UploadOptions.defaults());
        fake.upload(Content.of((Callable<InputStream>) () -> stream(random(5)), 5), UploadOptions.defaults());

        assertThat(seen)
                .containsExactly(
                        random(1), "jpg", random(2), "png", random(3), "none", random(4), "none", random(5), "none");
    }

    private static byte[] bytesOf(Content content) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        content.writeTo(out);
        return out.toByteArray();
    }

    private static void assertRefusesNull(Method method, Parameter missing, Map<Class<?>, Object> values) {
        Object[] arguments = Arrays.stream(method.getParameters())
                .map(parameter -> parameter.equals(missing) ? null : values.get(parameter.getType()))
                .toArray();
        assertThatIllegalArgumentException()
                .as("%s of %s", missing.getName(), method)
                .isThrownBy(() -> {
                    try {
                        method.invoke(values.get(method.getDeclaringClass()), arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                })
                .withMessageContaining(
                        missing.getName().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT) + " must not be null");
    }
}
