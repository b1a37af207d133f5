package io.roce4j.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. Whatever a command throws becomes one line on stderr and exit status 2. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        CommandLine command = commandLine(args);
        if (args.length == 0) {
            command.usage(command.getErr());
            System.exit(ExitStatus.COULD_NOT_RUN);
        }
        try {
            int status = command.execute(args);
            if (status != ExitStatus.COULD_NOT_RUN) {
                StandardOutput.check(command.getOut());
            }
            System.exit(status);
        } catch (IOException e) {
            System.exit(fail(command, describe(e)));
        } catch (OutOfMemoryError e) {
            System.exit(fail(command, "out of memory; give Java more, such as with ROCE_JAVA_OPTS=-Xmx8g"));
        }
    }

    /** Holds only the command that the arguments name, if any: reflecting on the others would slow every start. */
    static CommandLine commandLine(String... args) {
        System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*"); // Unused, and slow to load.
        CommandSpec root = CommandSpec.create()
                .name("roce")
                .version("roce " + Main.class.getPackage().getImplementationVersion())
                .addOption(OptionSpec.builder("--version")
                        .versionHelp(true)
                        .description("Print the version.")
                        .build());
        root.usageMessage().description("Analyzes RoCE captures, talks to RoCE peers, and tests them.");
        addHelp(root);
        CommandLine commandLine = new CommandLine(root);
        Map<String, Class<?>> commands = commands();
        boolean named = args.length > 0 && commands.containsKey(args[0]);
        commands.forEach((name, type) -> {
            if (!named || name.equals(args[0])) {
                CommandLine command = new CommandLine(type);
                addHelp(command.getCommandSpec());
                // What follows the command's name is the command's own.
                command.setStopAtPositional(type == RunCommand.class || type == ExecCommand.class);
                commandLine.addSubcommand(name, command);
            }
        });
        return commandLine
                .registerConverter(InetAddress.class, Converters::address)
                .registerConverter(Path.class, Converters::path)
                .setExpandAtFiles(false)
                .setExecutionStrategy(Main::execute)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((mistake, arguments) -> refuse(mistake))
                .setExecutionExceptionHandler((failure, command, parsed) -> fail(command, describe(failure)));
    }

    private static int execute(CommandLine.ParseResult parsed) {
        Integer helped = CommandLine.executeHelpRequest(parsed);
        if (helped != null) {
            return helped;
        }
        try {
            if (parsed.hasSubcommand()) {
                OutputGuard.check(parsed.subcommand());
            }
        } catch (IOException e) {
            return fail(parsed.commandSpec().commandLine(), describe(e));
        }
        return new CommandLine.RunLast().execute(parsed);
    }

    private static Map<String, Class<?>> commands() {
        Map<String, Class<?>> commands = new LinkedHashMap<>();
        commands.put("analyze", AnalyzeCommand.class);
        commands.put("compare", CompareCommand.class);
        commands.put("dissect", DissectCommand.class);
        commands.put("extract", ExtractCommand.class);
        commands.put("explain", ExplainCommand.class);
        commands.put("ping", PingCommand.class);
        commands.put("perf", PerfCommand.class);
        commands.put("run", RunCommand.class);
        commands.put("status", StatusCommand.class);
        commands.put("fault", FaultCommand.class);
        commands.put("exec", ExecCommand.class);
        commands.put("agent", AgentCommand.class);
        commands.put("probe", ProbeCommand.class);
        commands.put("fuzz", FuzzCommand.class);
        commands.put("craft", CraftCommand.class);
        commands.put("completion", CompletionCommand.class);
        return commands;
    }

    private static void addHelp(CommandSpec command) {
        command.addOption(OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Show this help.")
                .build());
        command.usageMessage().sortOptions(false).abbreviateSynopsis(true).width(100);
    }

    private static int refuse(ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        int status = fail(command, describe(mistake));
        UnmatchedArgumentException.printSuggestions(mistake, command.getErr());
        command.getErr().println("Try '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return status;
    }

    private static int fail(CommandLine command, String message) {
        command.getOut().flush();
        command.getErr().println("roce: " + message.replaceAll("[\\p{Cc}&&[^\\n]]", "?"));
        return ExitStatus.COULD_NOT_RUN;
    }

    private static String describe(Throwable failure) {
        if (failure instanceof UncheckedIOException wrapper && wrapper.getCause() != null) {
            return describe(wrapper.getCause());
        }
        if (failure instanceof NoSuchFileException missing) {
            return missing.getFile() + ": no such file";
        }
        if (failure instanceof AccessDeniedException denied) {
            return denied.getFile() + ": permission denied";
        }
        String message = failure.getMessage();
        return message != null ? message : failure.toString();
    }
}
