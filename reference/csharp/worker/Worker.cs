// Run each job in a fresh load context. A program that could change the state of the process is
// refused. Arguments: ASSEMBLY TOKEN. docs/workers.md has the protocol.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.Loader;
using System.Text;

static class Worker
{
    static readonly string[] AllowedNamespaces =
    [
        "System", "System.Buffers", "System.Buffers.Binary", "System.Collections",
        "System.Collections.Frozen", "System.Collections.Generic", "System.Collections.Immutable",
        "System.Collections.ObjectModel", "System.Globalization", "System.IO", "System.Linq",
        "System.Numerics", "System.Runtime.CompilerServices", "System.Text", "System.Text.Json",
        "System.Text.RegularExpressions", "System.Text.Unicode",
    ];

    /// <summary>Prefixes of Namespace.Type.Member. These override the other rules.</summary>
    static readonly string[] AllowedMembers =
    [
        "System.Console.Write", "System.Console.OpenStandard", "System.Console.get_Out",
        "System.Console.get_Error", "System.Console.SetOut", "System.Console.SetError",
        "System.Environment.get_NewLine", "System.Environment.get_CurrentManagedThreadId",
        "System.Environment.get_ExitCode", "System.Environment.set_ExitCode",
        "System.Type.GetTypeFromHandle", "System.Type.op_", "System.Diagnostics.Stopwatch.",
        "System.Runtime.InteropServices.CollectionsMarshal.",
        "System.Runtime.InteropServices.MemoryMarshal.",
    ];
    static readonly string[] DeniedMembers =
    [
        "System.Activator.", "System.AppContext.", "System.AppDomain.", "System.Console.",
        "System.Environment.", "System.GC.", "System.Object.Finalize", "System.Type.",
        "System.Globalization.CultureInfo.set_", "System.IO.Directory.SetCurrentDirectory",
        "System.IO.FileSystemWatcher.", "System.Linq.ParallelEnumerable.",
        "System.Runtime.CompilerServices.Async", "System.Text.Encoding.RegisterProvider",
    ];

    static readonly Stream[] Streams = [Console.OpenStandardOutput(), Console.OpenStandardError()];

    static bool IsIsolated(byte[] image)
    {
        using var reader = new PEReader(new MemoryStream(image));
        var metadata = reader.GetMetadataReader();
        foreach (var member in metadata.MemberReferences.Select(metadata.GetMemberReference))
        {
            // The other kinds of parent are generic types, such as List<string>.
            if (member.Parent.Kind != HandleKind.TypeReference) continue;
            var type = metadata.GetTypeReference((TypeReferenceHandle)member.Parent);
            string typeNamespace = metadata.GetString(type.Namespace);
            string typeName = metadata.GetString(type.Name);
            string name = $"{typeNamespace}.{typeName}.{metadata.GetString(member.Name)}";
            bool Matches(string prefix) => name.StartsWith(prefix, StringComparison.Ordinal);
            if (typeName.EndsWith("Attribute") || AllowedMembers.Any(Matches)) continue;
            bool isNested = typeNamespace == "";
            if (!isNested && !AllowedNamespaces.Contains(typeNamespace)) return false;
            if (DeniedMembers.Any(Matches)) return false;
        }
        return metadata.GetTableRowCount(TableIndex.ModuleRef) == 0; // It calls no native code.
    }

    static void WriteMarker(string marker)
    {
        foreach (var stream in Streams) stream.Write(Encoding.ASCII.GetBytes(marker));
    }

    static int RunJob(byte[] image, string[] arguments)
    {
        var (output, error) = (Console.Out, Console.Error);
        Environment.ExitCode = 0;
        var assembly = new AssemblyLoadContext(null).LoadFromStream(new MemoryStream(image));
        var main = assembly.EntryPoint!;
        object? result = main.Invoke(null, main.GetParameters().Length == 0 ? [] : [arguments]);
        Console.SetOut(output);
        Console.SetError(error);
        output.NewLine = error.NewLine = Environment.NewLine;
        return result as int? ?? Environment.ExitCode;
    }

    static void Main(string[] args)
    {
        if (args is ["--compiler"]) Compiler.Serve();
        else RunJobs(File.ReadAllBytes(args[0]), token: args[1]);
    }

    static void RunJobs(byte[] image, string token)
    {
        string[] lines = File.ReadAllLines("request");
        File.Delete("request");
        if (!IsIsolated(image)) return;
        foreach (string line in lines)
        {
            List<string> arguments = [], fileNames = [];
            foreach (string field in line.Split(' ', StringSplitOptions.RemoveEmptyEntries))
            {
                string[] parts = field.Split(':');
                byte[] content = Convert.FromBase64String(parts[1]);
                if (parts[0] == "")
                {
                    arguments.Add(Encoding.UTF8.GetString(content));
                    continue;
                }
                File.WriteAllBytes(parts[0], content);
                fileNames.Add(parts[0]);
            }
            WriteMarker($"{token}<");
            var stopwatch = Stopwatch.StartNew();
            int exitCode = RunJob(image, [.. arguments]);
            WriteMarker($"{token}>{exitCode} {stopwatch.ElapsedMilliseconds};");
            fileNames.ForEach(File.Delete);
            if (Directory.EnumerateFileSystemEntries(".").Any()) break;
        }
    }
}
