@echo off
rem Runs mcpvisor from the folder that this file is in.
setlocal DisableDelayedExpansion

set "MCPVISOR_JAVA=java.exe"
if defined JAVA_HOME set "MCPVISOR_JAVA=%JAVA_HOME:"=%\bin\java.exe"
if exist "%~dp0..\runtime\bin\java.exe" set "MCPVISOR_JAVA=%~dp0..\runtime\bin\java.exe"
if exist "%MCPVISOR_JAVA%" goto run
set "MCPVISOR_JAVA="
for %%j in (java.exe) do set "MCPVISOR_JAVA=%%~$PATH:j"
if defined MCPVISOR_JAVA goto run
echo mcpvisor needs Java 17 or later, and found none. Install it, or set JAVA_HOME. 1>&2
exit /b 2

:run
rem Only the gateway runs long and hot enough to repay the optimizing compiler.
set "MCPVISOR_LIGHT=-XX:TieredStopAtLevel=1 -Xms8m -Xmn2m"
if "%~1"=="serve" set "MCPVISOR_LIGHT="

"%MCPVISOR_JAVA%" "@%~dp0..\lib\jvm.options" %MCPVISOR_LIGHT% %MCPVISOR_JAVA_OPTS% "-Dmcpvisor.launcher=%~dp0mcpvisor.cmd" -cp "%~dp0..\lib\mcpvisor.jar" io.mcpvisor.internal.cli.Main %*
exit /b %errorlevel%
