"""The frame of the Java programs that test threads and limits."""

import os
import time

HELPERS = """
    interface Work { void run() throws Exception; }
    static void say(Object o) { System.out.println(o); }
    static void attempt(Work work) {
        try { work.run(); say("returned"); } catch (Throwable t) { say(t); }
    }
    static Thread start(Work work) {
        Thread thread = new Thread(() -> {
            try { work.run(); } catch (Exception e) { say(e + " " + Thread.currentThread().isInterrupted()); }
        });
        thread.start();
        return thread;
    }
    static Thread await(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
        return thread;
    }
"""


def program(body, members=""):
    return f"""
    import java.lang.ref.*;
    import java.util.*;
    import java.util.concurrent.*;
    import java.util.concurrent.atomic.*;
    import java.util.concurrent.locks.*;
    import static java.lang.Thread.State.*;
    public class Main {{ {HELPERS} {members}
        public static void main(String[] arguments) throws Exception {{ {body} }}
    }}"""


def system_threads():
    return set(os.listdir("/proc/self/task"))


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
