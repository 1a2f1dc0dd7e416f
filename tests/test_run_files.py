"""Java code reads files as on HotSpot, and only those that it was given. The tests make those files."""

import gc
import os
import socket
import zipfile
from pathlib import Path

import pytest

import classloader as cl
from support.running import assert_same_output, compiled, on_ours

pytestmark = pytest.mark.jdks(17, 21, 25)


def program(body, members=""):
    """In `body`, `root` is the first argument, and `show` prints a result or an exception."""
    return """
    import java.io.*;
    import java.net.*;
    import java.nio.*;
    import java.nio.channels.*;
    import java.nio.file.*;
    import java.nio.file.attribute.*;
    import java.util.*;
    import java.util.concurrent.Callable;

    public class Main {
        static void show(Callable<Object> action) {
            try {
                System.out.println(Arrays.deepToString(new Object[] {action.call()}).replaceAll("^.|.$", ""));
            } catch (Exception e) {
                System.out.println(e);
            }
        }
        static String text(InputStream in) throws IOException {
            try (in) { return new String(in.readAllBytes(), "UTF-8"); }
        }
        MEMBERS
        public static void main(String[] args) throws Exception {
            String root = args.length > 0 ? args[0] : null;
            BODY
        }
    }""".replace("MEMBERS", members).replace("BODY", body)


def run(jdk, source, *arguments, classpath=(), **options):
    return on_ours(jdk, [compiled(source), *classpath], "Main", map(str, arguments), **options).splitlines()


@pytest.fixture
def granted(tmp_path):
    """A directory, beside one called `granted-not` that holds `secret.txt`."""
    root = tmp_path / "granted"
    (root / "sub").mkdir(parents=True)
    (root / "a.txt").write_text("0123456789\nsecond line\n")
    (root / "empty").touch()
    (root / "sub" / "big.bin").write_bytes(bytes(range(256)) * 400)
    (root / "link").symlink_to("sub/../a.txt")
    (root / "dangling").symlink_to("nothing")
    (tmp_path / "granted-not").mkdir()
    (tmp_path / "granted-not" / "secret.txt").write_text("secret")
    return root


def assert_reads_alike(jdk, granted, body):
    return assert_same_output(jdk, program(body), arguments=[str(granted)], allow_read=[granted])


def test_streams(jdk, granted):
    assert_reads_alike(
        jdk,
        granted,
        """
        var in = new FileInputStream(root + "/link");
        byte[] bytes = new byte[8];
        show(() -> List.of(in.available(), in.read(), in.skip(3), in.skip(-2), in.read(bytes, 2, 4),
            in.available()));
        show(() -> bytes);
        show(() -> in.skip(-100));
        show(() -> in.read(bytes, 6, 4));
        show(() -> in.read(bytes, -1, 1));
        show(() -> in.read(bytes, 1, Integer.MAX_VALUE));
        show(() -> in.read(null, 0, 1));
        show(() -> in.readAllBytes());
        show(() -> List.of(in.read(), in.read(bytes), in.read(bytes, 8, 0), in.skip(5), in.available()));
        show(() -> { new FileOutputStream(in.getFD()).write(1); return "written"; });
        in.close();
        show(() -> in.read());
        show(() -> in.available());
        show(() -> in.getFD().valid());
        for (String name : List.of("sub", "nothing", "dangling", "a.txt/x", "empty", "a\\0b",
            "x".repeat(300)))
            show(() -> text(new FileInputStream(root + "/" + name)));

        var file = new RandomAccessFile(root + "/a.txt", "r");
        show(() -> List.of(file.length(), file.readLine(), file.getFilePointer(), file.readInt()));
        file.seek(100);
        show(() -> List.of(file.read(), file.getFilePointer()));
        show(() -> { file.write(1); return "written"; });
        show(() -> { file.setLength(0); return "cut"; });
        file.close();
        show(() -> file.length());
    """,
    )


def test_java_io_file(jdk, granted):
    assert_reads_alike(
        jdk,
        granted,
        """
        for (String name : List.of("a.txt", "sub", "link", "dangling", "nothing", "sub/./../link",
            "no/../x/./y")) {
            File file = new File(root, name);
            show(() -> List.of(file.exists(), file.isFile(), file.isDirectory(), file.canRead(),
                file.canExecute(),
                               file.length(), file.lastModified(), file.getCanonicalPath()));
            show(() -> file.list() == null ? null : new TreeSet<>(List.of(file.list())));
        }
        show(() -> new File("/..").getCanonicalPath());
    """,
    )


def test_nio_files(jdk, granted):
    (granted / "loop").symlink_to("loop")
    assert_reads_alike(
        jdk,
        granted,
        """
        for (String name : List.of("a.txt", "sub", "link", "dangling", "loop", "nothing")) {
            Path path = Path.of(root, name);
            show(() -> List.of(Files.exists(path), Files.notExists(path), Files.isReadable(path),
                               Files.isDirectory(path), Files.isRegularFile(path),
                                   Files.isSymbolicLink(path)));
            show(() -> Files.readAllLines(path));
            show(() -> path.toRealPath());
            show(() -> path.toRealPath(LinkOption.NOFOLLOW_LINKS));
            show(() -> Files.readSymbolicLink(path));
            show(() -> text(Files.newInputStream(path, LinkOption.NOFOLLOW_LINKS)));
            show(() -> new TreeMap<>(Files.readAttributes(path,
                "unix:size,mode,ino,nlink,uid,ctime,lastModifiedTime")));
            show(() -> Files.isSameFile(path, Path.of(root, "a.txt")));
            show(() -> Files.list(path).toList());
        }
        show(() -> Files.walk(Path.of(root)).sorted().toList());
    """,
    )


def test_channels(jdk, granted):
    assert_reads_alike(
        jdk,
        granted,
        """
        var channel = FileChannel.open(Path.of(root, "sub/big.bin"));
        ByteBuffer heap = ByteBuffer.allocate(10), direct = ByteBuffer.allocateDirect(20);
        show(() -> List.of(channel.size(), channel.read(heap), channel.read(direct, 300),
            channel.position()));
        show(() -> List.of(heap.getLong(1), direct.getLong(3)));
        show(() -> channel.position(102385).read(new ByteBuffer[] {heap.clear(), direct.clear()}));
        show(() -> List.of(heap.getLong(0), direct.getInt(0), channel.read(direct),
            channel.read(direct, 1L << 40)));
        var mapped = channel.map(FileChannel.MapMode.READ_ONLY, 5000, 90000).load();
        show(() -> List.of(mapped.capacity(), mapped.getInt(89996), mapped.hashCode()));
        show(() -> channel.map(FileChannel.MapMode.READ_ONLY, 0, 200000));
        show(() -> channel.write(heap));
        var sink = new ByteArrayOutputStream();
        show(() -> List.of(channel.transferTo(7, 50000, Channels.newChannel(sink)),
            Arrays.hashCode(sink.toByteArray())));
        channel.close();
        show(() -> channel.size());

        var out = new FileOutputStream(FileDescriptor.out).getChannel();
        out.write(new ByteBuffer[] {ByteBuffer.wrap("two ".getBytes()),
            ByteBuffer.wrap("parts\\n".getBytes())});
        FileChannel.open(Path.of(root, "a.txt")).transferTo(0, 100, out);
    """,
    )


def test_jars_and_the_image(jdk, granted):
    with zipfile.ZipFile(granted / "a.jar", "w", zipfile.ZIP_DEFLATED) as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\nName-Of-Mine: value\n")
        jar.writestr("p/r.txt", "resource " * 20)
    assert_reads_alike(
        jdk,
        granted,
        """
        Path path = Path.of(root, "a.jar");
        try (var jar = new java.util.jar.JarFile(path.toFile());
             var loader = new URLClassLoader(new URL[] {path.toUri().toURL()});
             var zip = FileSystems.newFileSystem(path)) {
            show(() -> jar.getManifest().getMainAttributes().getValue("Name-Of-Mine"));
            show(() -> text(loader.getResourceAsStream("p/r.txt")));
            show(() -> Files.readString(zip.getPath("p/r.txt")));
        }
        show(() -> new java.util.zip.ZipFile(root + "/a.txt"));
        show(() -> Arrays.hashCode(new URL("jrt:/java.base/java/lang/Object.class").openStream()
            .readAllBytes()));
        show(() -> Arrays.hashCode(String.class.getResourceAsStream("String.class").readAllBytes()));
        show(() -> Files.size(Path.of(URI.create("jrt:/java.sql/java/sql/Date.class"))));
    """,
    )


# For each path: whether it exists by java.io and by java.nio, then what each reads from it.
PROBE = program(
    """
    for (String name : args) {
        System.out.println(new File(name).exists() + " " + Files.exists(Path.of(name)) + " "
            + outcome(() -> text(new FileInputStream(name))) + " " + outcome(() ->
                Files.readString(Path.of(name))));
    }""",
    """
    static String outcome(Callable<String> read) {
        try { return read.call(); } catch (Exception e) { return e.getClass().getSimpleName(); }
    }""",
)
ABSENT = "false false FileNotFoundException NoSuchFileException"
CLOSED = "true true FileNotFoundException AccessDeniedException"
SECRET = "true true secret secret"


def test_what_is_not_granted_looks_absent(jdk, granted):
    other = granted.with_name("granted-not")
    (granted / "to-file").symlink_to(other / "secret.txt")
    (granted / "to-directory").symlink_to("../granted-not")
    paths = [
        other,
        other / "secret.txt",
        other / "secret.txt/x",
        granted / "../granted-not/secret.txt",
        granted / "to-file",
        granted / "to-directory/secret.txt",
        os.path.relpath(other / "secret.txt"),
    ]
    assert run(jdk, PROBE, *paths, allow_read=[granted]) == [ABSENT] * len(paths)
    assert run(jdk, PROBE, *paths[3:], allow_read=[granted, other]) == [SECRET] * len(paths[3:])


def test_a_detour_does_not_tell_whether_a_directory_exists(jdk, granted):
    paths = [granted.with_name(name) / "../granted/empty" for name in ("granted-not", "nothing")]
    assert run(jdk, PROBE, *paths, allow_read=[granted]) == [ABSENT] * 2


def test_a_directory_on_the_way_exists_and_cannot_be_listed(jdk, granted):
    source = program("""
        show(() -> new File(root).isDirectory());
        show(() -> new File(root).list());
        show(() -> Files.list(Path.of(root)));
    """)
    assert run(jdk, source, granted.parent, allow_read=[granted]) == [
        "true",
        "null",
        f"java.nio.file.AccessDeniedException: {granted.parent}",
    ]


def test_a_grant_may_be_one_file_or_a_link(jdk, granted):
    secret = granted.with_name("granted-not") / "secret.txt"
    (granted / "way").symlink_to("../granted-not/secret.txt")
    lines = run(jdk, PROBE, granted / "way", secret, granted / "a.txt", allow_read=[granted / "way"])
    assert lines == [SECRET, SECRET, ABSENT]


def test_a_pipe_is_not_opened(jdk, granted):
    os.mkfifo(granted / "pipe")
    assert run(jdk, PROBE, granted / "pipe", allow_read=[granted]) == [CLOSED]


def test_the_class_paths_of_the_hosts_loaders_are_granted(jdk, granted, capsys):
    other = granted.with_name("granted-not")
    with cl.VM([compiled(PROBE)], java_home=jdk.home) as vm:
        main = vm.app.loadClass("Main")
        main._run_main([str(other / "secret.txt")])
        loader = cl.URLClassLoader([other], vm.app)
        main._run_main([str(other / "secret.txt")])
        assert loader.getParent() is vm.app
    assert capsys.readouterr().out.splitlines() == [ABSENT, SECRET]


def test_a_grant_follows_its_class_path(jdk, granted, capsys):
    other = granted.with_name("granted-not")
    with cl.VM([compiled(PROBE)], java_home=jdk.home) as vm:

        def probe():
            vm.app.loadClass("Main")._run_main([str(other / "secret.txt")])
            return capsys.readouterr().out.strip()

        for closes in (True, False):
            loader = cl.URLClassLoader([granted], vm.app)
            assert probe() == ABSENT
            loader.addURL(other)
            assert probe() == SECRET
            if closes:
                loader.close()
            else:
                del loader
                vm.gc()
            assert probe() == ABSENT


def test_a_loader_that_java_makes_grants_nothing(jdk, granted):
    source = program("""
        var loader = new URLClassLoader(new URL[] {new URL("file:" + root + "/")});
        show(() -> loader.getResource("a.txt"));
        show(() -> new File(root, "a.txt").exists());
    """)
    assert run(jdk, source, granted) == ["null", "false"]


def test_a_manifest_cannot_grant_a_directory(jdk, granted):
    with zipfile.ZipFile(granted / "a.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\nClass-Path: ../granted-not/\n")
    other = granted.with_name("granted-not")
    source = program("""
        show(() -> new File(root, "secret.txt").exists());
        show(() -> Main.class.getResourceAsStream("/secret.txt") != null);
    """)
    assert run(jdk, source, other, classpath=[granted / "a.jar"]) == ["false", "false"]
    assert run(jdk, source, other, classpath=[granted / "a.jar"], allow_read=[other]) == ["true", "true"]


def test_the_jdks_own_links_are_followed(jdk):
    assert_same_output(
        jdk,
        program("""
        Path file = Path.of(System.getProperty("java.home"), "conf/security/java.security");
        show(() -> Files.readString(file).hashCode());
        show(() -> text(new FileInputStream(file.toFile().getCanonicalFile())).hashCode());
    """),
    )


def snapshot(root):
    return {
        path: (path.lstat().st_mode, path.lstat().st_mtime_ns, path.lstat().st_size)
        for path in root.rglob("*")
    }


def test_nothing_can_be_written(jdk, granted):
    denied = "java.nio.file.AccessDeniedException"
    attempts = {
        "new FileOutputStream(old.toFile())": "java.io.FileNotFoundException",
        "new FileOutputStream(fresh.toFile(), true)": "java.io.FileNotFoundException",
        'new RandomAccessFile(old.toFile(), "rw")': "java.io.FileNotFoundException",
        "fresh.toFile().createNewFile()": "java.io.IOException",
        'File.createTempFile("abc", null, new File(root))': "java.io.IOException",
        "fresh.toFile().mkdir()": "false",
        "old.toFile().canWrite() || Files.isWritable(old)": "false",
        "old.toFile().delete()": "false",
        "old.toFile().renameTo(fresh.toFile())": "false",
        "old.toFile().setLastModified(0)": "false",
        "old.toFile().setReadOnly() || old.toFile().setExecutable(true)": "false",
        'Files.writeString(old, "x")': denied,
        "Files.createFile(fresh)": denied,
        "Files.createDirectory(fresh)": denied,
        'Files.createTempFile(Path.of(root), "a", "b")': denied,
        "Files.createSymbolicLink(fresh, old)": denied,
        "Files.createLink(fresh, old)": denied,
        "Files.copy(old, fresh)": denied,
        "Files.move(old, fresh)": denied,
        "Files.deleteIfExists(old)": denied,
        "Files.setLastModifiedTime(old, FileTime.fromMillis(0))": denied,
        "Files.setPosixFilePermissions(old, Set.of())": denied,
        'Files.setAttribute(old, "unix:uid", 1)': denied,
        "FileChannel.open(old).lock(0, 1, true)": "java.io.IOException",
        "FileSystems.getDefault().newWatchService()": "java.io.IOException",
        "Pipe.open()": "java.io.IOException",
        "Files.getFileStore(old)": "java.io.IOException",
        "Files.newInputStream(old, StandardOpenOption.DELETE_ON_CLOSE).read()": "48",
    }
    body = 'Path old = Path.of(root, "a.txt"), fresh = Path.of(root, "fresh");'
    source = program(body + "".join(f"show(() -> {attempt});" for attempt in attempts))
    before = snapshot(granted)
    outcomes = [line.partition(":")[0] for line in run(jdk, source, granted, allow_read=[granted])]
    assert dict(zip(attempts, outcomes, strict=True)) == attempts
    assert snapshot(granted) == before


def test_no_socket_can_be_made(jdk):
    """None of these is bound or connected, so nothing would be reached if one were allowed."""
    attempts = [
        "SocketChannel.open()",
        "SocketChannel.open(StandardProtocolFamily.UNIX)",
        "ServerSocketChannel.open()",
        "DatagramChannel.open()",
        "new DatagramSocket((SocketAddress) null)",
        "new Socket().getSoLinger()",
        "new ServerSocket().getReuseAddress()",
        "Selector.open()",
        "AsynchronousSocketChannel.open()",
    ]
    lines = run(jdk, program("".join(f"show(() -> {attempt});" for attempt in attempts)))
    assert lines == ["java.net.SocketException: Java code may not use the network"] * len(attempts)


def test_a_server_of_the_hosts_is_not_reached(jdk):
    source = program("""
        int port = Integer.parseInt(args[0]);
        show(() -> new Socket("127.0.0.1", port));
        show(() -> new URL("http://127.0.0.1:" + port).openStream());
        show(() -> new Socket(InetAddress.getByName("localhost"), port));
    """)
    with socket.create_server(("127.0.0.1", 0)) as server:
        lines = run(jdk, source, server.getsockname()[1], timeout=20)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    errors = [line.partition(":")[0] for line in lines]
    assert errors == ["java.net.SocketException"] * 3


def test_relative_paths_start_from_the_working_directory(jdk, granted, monkeypatch):
    monkeypatch.chdir(granted / "sub")
    secret = "../../granted-not/secret.txt"
    assert run(jdk, PROBE, secret, ".", "big.bin", allow_read=[secret]) == [SECRET, CLOSED, ABSENT]


def test_addresses_are_still_values(jdk):
    assert_same_output(
        jdk,
        program("""
        show(() -> InetAddress.getLoopbackAddress());
        show(() -> InetAddress.getByAddress("name", new byte[] {127, 0, 0, 1}).isLoopbackAddress());
        show(() -> InetAddress.getByAddress(new byte[16]));
        show(() -> InetSocketAddress.createUnresolved("name", 80));
    """),
    )


def test_standard_input_is_empty(jdk):
    source = program(
        "show(() -> List.of(System.in.available(), System.in.read(), System.in.readAllBytes().length));"
    )
    assert run(jdk, source) == ["[0, -1, 0]"]


def test_closing_standard_output_leaves_the_hosts_open(jdk):
    before = os.fstat(1)
    assert run(jdk, program('show(() -> "one"); System.out.close(); show(() -> "two");')) == ["one"]
    assert os.path.samestat(os.fstat(1), before)


def test_descriptors_are_bounded_and_closed_with_the_vm(jdk, granted):
    source = program(
        'show(() -> { for (;;) kept.add(new FileInputStream(root + "/a.txt")); });',
        "static List<Object> kept = new ArrayList<>();",
    )
    gc.collect()
    before = len(list(Path("/dev/fd").iterdir()))
    assert run(jdk, source, granted, allow_read=[granted]) == [
        f"java.io.FileNotFoundException: {granted}/a.txt (Too many open files)"
    ]
    assert len(list(Path("/dev/fd").iterdir())) <= before
