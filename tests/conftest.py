import signal


def pytest_configure():
    # Started in the background or under nohup, we ignore these, and so would all that we start.
    for number in [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT]:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)  # unlike ignoring, this ends at an exec
