// Run csc once for each line of stdin, in one warm process. docs/workers.md has the protocol.

using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text;

static class Compiler
{
    static int Compile(string[] command)
    {
        if (command is not ["dotnet", var path, .. var arguments]) return 1;
        if (!path.EndsWith("csc.dll")) return 1;
        return (int)Assembly.LoadFrom(path).EntryPoint!.Invoke(null, [arguments])!;
    }

    public static void Serve()
    {
        var replies = Console.Out;
        Console.SetOut(TextWriter.Null);
        while (Console.ReadLine() is string line)
        {
            var words = line.Split(' ').Select(Convert.FromBase64String);
            replies.WriteLine(Compile([.. words.Select(word => Encoding.UTF8.GetString(word))]));
            GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        }
    }
}
